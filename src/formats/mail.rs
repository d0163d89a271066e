//! Mail, mailboxes, and pages saved as one file, which are laid out as mail.

use std::io::BufRead;

use mail_parser::{
    Encoding, Message, MessageParser, MimeHeaders, PartType,
    decoders::{base64::base64_decode, quoted_printable::quoted_printable_decode},
    mailbox::mbox::MessageIterator,
};

use super::{
    Article, Unreadable,
    columns::{Names, Record},
    encoding, html, limits,
    records::{Found, Place, Stop, Visit},
};

fn parse(bytes: &[u8]) -> Result<Message<'_>, Unreadable> {
    MessageParser::default()
        .parse(bytes)
        .ok_or_else(|| Unreadable::damaged("it has no mail headers"))
}

fn record(bytes: &[u8], names: &Names) -> Result<Record, Unreadable> {
    let message = parse(bytes)?;
    let text = match message.text_part(0).map(|part| &part.body) {
        Some(PartType::Html(page)) => Some(html::text_of(page)?),
        _ => message.body_text(0).map(|text| text.replace("\r\n", "\n").trim().to_owned()),
    };
    let sender = message.from().and_then(|from| from.first());
    let attached = message.attachments().filter_map(|part| part.attachment_name());
    let fields = [
        ("id", message.message_id().map(String::from)),
        ("title", message.subject().map(String::from)),
        ("date", message.date().map(|date| date.to_rfc3339())),
        ("author", sender.and_then(|sender| sender.name().or(sender.address())).map(String::from)),
        ("attachments", Some(attached.collect::<Vec<_>>().join("; "))),
        ("text", text),
    ];
    Ok(names.record(fields.into_iter().filter_map(|(name, value)| Some((name, value?)))))
}

pub fn read(bytes: &[u8], names: &Names) -> Result<Article, Unreadable> {
    let article = Article::from(record(bytes, names)?);
    let attached = article.details.fields.get("attachments");
    let note =
        attached.map(|names| format!("its attachments were not read: {}", super::quoted(names)));
    Ok(Article { note, ..article })
}

pub fn scan(mailbox: impl BufRead, names: &Names, visit: Visit) -> Result<(), Stop> {
    for (number, message) in (1..).zip(MessageIterator::new(mailbox)) {
        let message = message?;
        let record = limits::PAGE
            .check(message.contents().len() as u64)
            .and_then(|()| record(message.contents(), names));
        visit(
            Place::Record(number),
            record.map_or_else(|error| Found::Bad(error.to_string()), Found::Record),
        )?;
    }
    Ok(())
}

/// The page in an MHTML file. Browsers leave its encoding for the page itself to declare.
pub fn page(bytes: &[u8]) -> Result<String, Unreadable> {
    let message = parse(bytes)?;
    let part = message.parts.iter().find(|part| matches!(part.body, PartType::Html(_)));
    let part = part.ok_or_else(|| Unreadable::damaged("there is no page in it"))?;
    let raw = bytes.get(part.offset_body as usize..part.offset_end as usize).unwrap_or_default();
    let page = match part.encoding {
        Encoding::None => Some(raw.to_vec()),
        Encoding::QuotedPrintable => quoted_printable_decode(raw),
        Encoding::Base64 => base64_decode(raw),
    };
    page.map(|page| encoding::decode(&page))
        .ok_or_else(|| Unreadable::damaged("its page cannot be decoded"))
}
