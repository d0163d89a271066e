//! A page as the lines of text that a browser would show.

use dom_query::NodeRef;
use unicode_width::UnicodeWidthStr;

use crate::formats::one_line;

const UNSEEN: &str = "head script style noscript template svg select iframe textarea rt";
const INLINE: &str = "a abbr b bdi big cite code del em font i img ins kbd label mark nobr q ruby s \
                      small span strong sub sup time tt u var wbr";

#[derive(Debug, Default)]
pub struct Line {
    pub text: String,
    /// How many of its letters are in links.
    linked: usize,
    /// 1 to 6 in a heading, 7 in an element that is named as a title.
    pub heading: Option<u8>,
}

impl Line {
    pub fn is_link(&self) -> bool {
        10 * self.linked > 7 * letters(&self.text)
    }

    /// Whether it is a linked Chinese headline and its day, as in a list of other articles.
    pub fn is_teaser(&self) -> bool {
        self.is_link()
            && self.text.width() >= 32
            && !self.text.contains(':')
            && !self.text.is_ascii()
    }
}

fn letters(text: &str) -> usize {
    text.chars().filter(|c| c.is_alphabetic()).count()
}

pub fn of(root: NodeRef) -> Vec<Line> {
    let mut lines = vec![Line::default()];
    walk(root, Within::default(), &mut lines);
    lines.iter_mut().for_each(|line| line.text = one_line(&line.text));
    lines.retain(|line| !line.text.is_empty());
    lines
}

#[derive(Clone, Copy, Default)]
struct Within {
    link: bool,
    preformatted: bool,
    heading: Option<u8>,
}

fn walk(node: NodeRef, mut within: Within, lines: &mut Vec<Line>) {
    if node.is_text() {
        let text = node.text();
        for (number, part) in text.split(|c| c == '\n' && within.preformatted).enumerate() {
            if number > 0 {
                lines.push(Line::default());
            }
            let Some(line) = lines.last_mut() else { return };
            if line.heading.is_none() && line.text.trim_start().is_empty() && letters(part) > 0 {
                line.heading = within.heading;
            }
            line.text.push_str(part);
            line.linked += if within.link { letters(part) } else { 0 };
        }
        return;
    }
    let name = node.node_name().unwrap_or_default();
    let among = |names: &str| names.split(' ').any(|listed| listed == &*name);
    if among(UNSEEN) {
        return;
    }
    let titled = |attribute| {
        let value = node.attr(attribute).unwrap_or_default().to_ascii_lowercase();
        value.contains("tit") || value.contains("headline")
    };
    within.link |= &*name == "a" && node.has_attr("href");
    within.preformatted |= &*name == "pre";
    within.heading = match str::as_bytes(&name) {
        [b'h', level @ b'1'..=b'6'] => Some(level - b'0'),
        _ => within.heading.or_else(|| (titled("class") || titled("id")).then_some(7)),
    };
    let block = node.is_element() && !among(INLINE);
    lines.extend(block.then(Line::default));
    if let ("time", Some(line)) = (&*name, lines.last_mut()) {
        line.text.push(' ');
    }
    node.children_it(false).for_each(|child| walk(child, within, lines));
    match lines.last_mut() {
        _ if block => lines.push(Line::default()),
        // Bylines set their parts side by side, with no space between the elements.
        Some(line) if among("span time") && line.text.ends_with(|c: char| c.is_ascii_digit()) => {
            let next = node.next_sibling().filter(NodeRef::is_element).map(|next| next.text());
            if next.is_some_and(|next| next.chars().count() > 4) {
                line.text.push(' ');
            }
        }
        _ => {}
    }
}
