use jouletrace::measure;

#[measure]
fn plain() -> u32 {
    "text"
}

#[measure]
fn stray_semicolon() -> u32 {
    1;
}

#[measure]
async fn future() -> u32 {
    async {}.await;
    "text"
}

#[measure]
async fn no_result() {
    async { 1 }.await
}

#[measure(precise)]
fn repeated(early: bool) -> u32 {
    if early {
        return "text";
    }
    1
}

struct Opaque;

#[measure(label = value)]
fn label(value: Opaque) {}

#[measure(label = missing)]
fn unknown_argument() {}

fn wait(_: u8) {}

#[measure(sync = wait)]
fn sync() {}

fn main() {}
