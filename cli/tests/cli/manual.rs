//! The manual's links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

fn readme() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("README.md")
}

fn pages() -> Vec<PathBuf> {
    let files = fs::read_dir(readme().with_file_name("docs")).unwrap();
    let files = files.map(|entry| entry.unwrap().path());
    files
        .filter(|path| path.extension().is_some_and(|end| end == "md"))
        .collect()
}

/// The file of each link that stays in the repository, and the anchor, which may be empty.
fn links(page: &Path) -> Vec<(PathBuf, String)> {
    let link = |event| {
        let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else {
            return None;
        };
        match dest_url.split_once('#').unwrap_or((&dest_url, "")) {
            (file, _) if file.contains("://") => None,
            ("", anchor) => Some((page.to_owned(), anchor.to_owned())),
            (file, anchor) => Some((page.with_file_name(file), anchor.to_owned())),
        }
    };
    let text = fs::read_to_string(page).unwrap();
    Parser::new_ext(&text, Options::ENABLE_TABLES)
        .filter_map(link)
        .collect()
}

/// As GitHub makes them from the headings.
fn anchors(page: &Path) -> Vec<String> {
    let (mut anchors, mut heading) = (Vec::new(), String::new());
    for event in Parser::new(&fs::read_to_string(page).unwrap()) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                heading.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.push(heading.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut dead = Vec::new();
    for page in pages().into_iter().chain([readme()]) {
        for (file, anchor) in links(&page) {
            if !file.exists() || !(anchor.is_empty() || anchors(&file).contains(&anchor)) {
                dead.push(format!("{}: {}#{anchor}", page.display(), file.display()));
            }
        }
    }
    assert_eq!(dead, [""; 0]);
}

#[test]
fn the_readme_links_to_every_page() {
    let (linked, mut missing) = (links(&readme()), pages());
    assert!(!missing.is_empty());
    missing.retain(|page| linked.iter().all(|(file, _)| file != page));
    assert!(missing.is_empty(), "{missing:?}");
}
