//! Word documents.

use std::io::{BufRead, BufReader};

use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_xml_entity,
    events::{BytesStart, Event},
};

use super::{Article, Unreadable, dateline, headline, limits, office, one_line, pattern, plain};

/// How many paragraphs may stand above the title.
const HEAD: usize = 8;
/// Word's default for a heading, in half points.
const HEADING_SIZE: u32 = 32;

/// How a paragraph looks.
#[derive(Clone, Debug, Default, PartialEq)]
struct Look {
    style: String,
    /// Of its first text, in half points, where the paragraph sets one.
    size: Option<u32>,
    centred: bool,
}

impl Look {
    fn is_title(&self) -> bool {
        self.style.eq_ignore_ascii_case("title")
    }
}

pub fn read(bytes: &[u8]) -> Result<Article, Unreadable> {
    let mut archive = office::open(bytes)?;
    // Word's web version numbers the part.
    let part = ["word/document.xml", "word/document2.xml"]
        .into_iter()
        .find_map(|name| archive.index_for_name(name))
        .ok_or_else(|| Unreadable::damaged("there is no Word document in it"))?;
    let xml = archive.by_index(part).map_err(Unreadable::damaged)?;
    let (text, head) = body(BufReader::new(limits::unpacked(bytes.len() as u64).on(xml)))?;
    let article = plain::read(text);
    Ok(Article { title: title(&head).or(article.title), ..article })
}

/// The text, a paragraph a line, and the first paragraphs with their looks.
fn body(xml: impl BufRead) -> Result<(String, Vec<(String, Look)>), Unreadable> {
    let (mut reader, mut buffer) = (Reader::from_reader(xml), Vec::new());
    let (mut text, mut head, mut start) = (String::new(), Vec::new(), 0);
    let (mut look, mut in_text, mut in_run, mut depth) = (Look::default(), false, false, 0);
    // The depth of an element whose content is not part of the text.
    let mut hidden = None;
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer).map_err(Unreadable::damaged)?;
        match &event {
            Event::Eof if depth == 0 => return Ok((text.trim().to_owned(), head)),
            Event::Eof => return Err(Unreadable::damaged("its text is cut short")),
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        limits::check_nesting(depth)?;
        limits::DOCUMENT.check(text.len() as u64)?;
        hidden = hidden.filter(|&hidden| depth >= hidden);
        match event {
            _ if hidden.is_some() => {}
            Event::Start(tag) => match tag.local_name().as_ref() {
                "t" => in_text = true,
                "r" => in_run = true,
                // A text box's copy for old readers, text that was moved away, and pronunciations.
                "Fallback" | "moveFrom" | "rt" => hidden = Some(depth),
                _ => {}
            },
            Event::Empty(tag) => match tag.local_name().as_ref() {
                "br" | "cr" => text.push('\n'),
                "tab" if in_run => text.push('\t'),
                "noBreakHyphen" => text.push('-'),
                "pStyle" => look.style = value(&tag),
                "jc" => look.centred = value(&tag) == "center",
                "sz" if in_run && text[start..].trim().is_empty() => {
                    look.size = value(&tag).parse().ok();
                }
                _ => {}
            },
            Event::End(tag) => match tag.local_name().as_ref() {
                "t" => in_text = false,
                "r" => in_run = false,
                "p" => {
                    let look = std::mem::take(&mut look);
                    if head.len() < HEAD && !text[start..].trim().is_empty() {
                        head.push((one_line(&text[start..]), look));
                    }
                    text.push('\n');
                    start = text.len();
                }
                _ => {}
            },
            Event::Text(part) if in_text => text.push_str(&part.xml10_content()),
            Event::CData(part) if in_text => text.push_str(&part.xml10_content()),
            Event::GeneralRef(name) if in_text => match name.resolve_char_ref() {
                Ok(Some(character)) => text.push(character),
                _ => text.push_str(resolve_xml_entity(&name.xml10_content()).unwrap_or_default()),
            },
            _ => {}
        }
    }
}

fn value(tag: &BytesStart) -> String {
    let value = tag.attributes().flatten().find(|found| found.key.local_name().as_ref() == "val");
    let value = value.and_then(|value| value.normalized_value(XmlVersion::Implicit1_0).ok());
    value.unwrap_or_default().into_owned()
}

/// The paragraph styled as the title, or else the most prominent of the first ones, with those after
/// it that look the same: a long title is often centred over two paragraphs.
fn title(head: &[(String, Look)]) -> Option<String> {
    let fits = |text: &str| {
        headline::could_be(text)
            && !headline::is_no_heading(text)
            && !pattern!(r"(?i)^[(（]|^目\s*[录錄]$|^(?:table of )?contents$").is_match(text)
    };
    let head = &head[..head.iter().take_while(|(text, _)| !dateline::is_prose(text)).count()];
    let candidates = head.iter().enumerate().filter(|(_, (text, _))| fits(text));
    let (first, (_, look)) = candidates.rev().max_by_key(|(at, (text, look))| {
        // A style may do the centring and set the size. One on the opening paragraph is a heading's.
        let styled = *at == 0 && !look.style.is_empty();
        let size = look.size.or(styled.then_some(HEADING_SIZE)).filter(|_| look.centred || styled);
        (look.is_title(), !headline::is_masthead(text), size, look.centred)
    })?;
    if !look.centred && !look.is_title() {
        return None;
    }
    let rest =
        head[first + 1..].iter().take(2).take_while(|(text, next)| next == look && fits(text));
    Some(headline::joined(head[first..=first].iter().chain(rest).map(|(text, _)| text.as_str())))
}
