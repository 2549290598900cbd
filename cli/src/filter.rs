//! Picks nodes by a part of their name or label, in any case.

use jouletrace::report::Node;

pub(crate) struct Filter(String);

impl Filter {
    /// With no text, every node matches.
    pub(crate) fn new(text: Option<&str>) -> Self {
        Self(text.unwrap_or_default().to_lowercase())
    }

    pub(crate) fn matches(&self, node: &Node) -> bool {
        node.title().to_lowercase().contains(&self.0)
    }

    /// Keeps the nodes that match, with all above and below them.
    pub(crate) fn prune(&self, nodes: &mut Vec<Node>) {
        nodes.retain_mut(|node| {
            self.matches(node) || {
                self.prune(&mut node.children);
                !node.children.is_empty()
            }
        });
    }
}
