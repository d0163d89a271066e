//! Word documents.

use std::io::{BufRead, BufReader, Cursor, Read};

use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_xml_entity,
    events::{BytesStart, Event},
};

use rustc_hash::FxHashMap;
use zip::ZipArchive;

use super::{
    Article, Unreadable, dateline, encoding, headline, html, limits, mail, office, one_line,
    pattern, plain, rtf,
};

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
    let main = relationships(&mut archive, "_rels/.rels")
        .into_iter()
        .find(|link| link.1.ends_with("/officeDocument"));
    let main =
        main.map_or("word/document.xml".into(), |link| link.2.trim_start_matches('/').to_owned());
    let (folder, name) = main.rsplit_once('/').unwrap_or(("", &main));
    let links = relationships(&mut archive, &format!("{folder}/_rels/{name}.rels"));
    let styles = part(&mut archive, &format!("{folder}/styles.xml"));
    let mut others = archive.clone();
    let mut chunk = |id: &str| {
        let Some((.., target)) = links.iter().find(|link| link.0 == id) else {
            return Ok(String::new());
        };
        let path = target.strip_prefix('/').map_or(format!("{folder}/{target}"), String::from);
        embedded(&part(&mut others, &path), target)
    };
    let xml = archive
        .by_name(&main)
        .map_err(|_| Unreadable::damaged("there is no Word document in it"))?;
    let (text, mut head) =
        body(BufReader::new(limits::unpacked(bytes.len() as u64).on(xml)), &mut chunk)?;
    let styles = style_names(&styles);
    for (_, look) in &mut head {
        look.style = styles.get(&look.style).unwrap_or(&look.style).clone();
    }
    let article = plain::read(text);
    Ok(Article { title: title(&head).or(article.title), ..article })
}

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// A part that a file can do without; empty if it has none.
fn part(archive: &mut Archive, name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = archive.by_name(name).map(|part| limits::PAGE.on(part).read_to_end(&mut bytes));
    bytes
}

fn tags(xml: &[u8]) -> impl Iterator<Item = BytesStart<'_>> {
    let mut reader = Reader::from_reader(xml);
    let events =
        std::iter::from_fn(move || reader.read_event().ok().filter(|event| *event != Event::Eof));
    events.filter_map(|event| match event {
        Event::Start(tag) | Event::Empty(tag) => Some(tag),
        _ => None,
    })
}

/// Each one's id, type and target.
fn relationships(archive: &mut Archive, name: &str) -> Vec<(String, String, String)> {
    tags(&part(archive, name))
        .map(|tag| ["Id", "Type", "Target"].map(|key| attribute(&tag, key)).into())
        .collect()
}

/// A localised Word gives its styles ids such as `a3`, and keeps their English names.
fn style_names(xml: &[u8]) -> FxHashMap<String, String> {
    let mut id = String::new();
    let named = |tag: BytesStart| match tag.local_name().as_ref() {
        "name" => Some((std::mem::take(&mut id), value(&tag))),
        "style" => {
            id = attribute(&tag, "styleId");
            None
        }
        _ => None,
    };
    tags(xml).filter_map(named).collect()
}

/// The text of another format's file, which a report generator put in whole.
fn embedded(bytes: &[u8], name: &str) -> Result<String, Unreadable> {
    match name.rsplit('.').next().unwrap_or_default() {
        "rtf" => rtf::text(bytes),
        "mht" | "mhtml" => html::text_of(&mail::page(bytes)?),
        "txt" => Ok(encoding::decode(bytes)),
        "docx" => {
            let xml = part(&mut office::open(bytes)?, "word/document.xml");
            Ok(body(&xml[..], &mut |_| Ok(String::new()))?.0)
        }
        _ => html::text_of(&encoding::decode(bytes)),
    }
}

/// The text, a paragraph a line, and the first paragraphs with their looks.
fn body(
    xml: impl BufRead,
    chunk: &mut dyn FnMut(&str) -> Result<String, Unreadable>,
) -> Result<(String, Vec<(String, Look)>), Unreadable> {
    let (mut reader, mut buffer) = (Reader::from_reader(xml), Vec::new());
    let (mut text, mut head, mut start) = (String::new(), Vec::new(), 0);
    let (mut look, mut in_text, mut in_run, mut depth) = (Look::default(), false, false, 0);
    // The depth of an element whose content is not part of the text.
    let (mut hidden, mut vanished) = (None, false);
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
        let opens = matches!(event, Event::Start(_));
        hidden = hidden.filter(|&hidden| depth >= hidden);
        match event {
            _ if hidden.is_some() => {}
            Event::Start(ref tag) | Event::Empty(ref tag) => match tag.local_name().as_ref() {
                "t" => in_text = opens && !vanished,
                "r" => (in_run, vanished) = (opens, false),
                "vanish" if in_run => vanished = !matches!(&*value(tag), "0" | "false"),
                "altChunk" => {
                    text += &chunk(&attribute(tag, "id"))?;
                    text.push('\n');
                    start = text.len();
                }
                // A text box's copy for old readers, text that was moved away, and pronunciations.
                "Fallback" | "moveFrom" | "rt" if opens => hidden = Some(depth),
                "br" | "cr" | "txbxContent" => text.push('\n'),
                "tab" | "ptab" if in_run => text.push('\t'),
                "noBreakHyphen" => text.push('-'),
                "pStyle" => look.style = value(tag),
                "jc" => look.centred = value(tag) == "center",
                "sz" if in_run && text[start..].trim().is_empty() => {
                    look.size = value(tag).parse().ok();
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
    attribute(tag, "val")
}

fn attribute(tag: &BytesStart, name: &str) -> String {
    let value = tag.attributes().flatten().find(|found| found.key.local_name().as_ref() == name);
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
