use jouletrace::measure;

#[measure(energy)]
fn plain(text: &str) {
    let _length = text.;
}

#[measure(precise)]
async fn future(text: &str) {
    async {}.await;
    let length = ;
}

struct Model;

#[measure]
impl Model {
    fn step(&self) -> &Self {
        self.
    }

    fn load(&self) {}
}

fn main() {
    plain("");
    let _ = future("");
    Model.step();
    Model.load();
}
