//! Tells the date of publication from the dates that a text only mentions.

use unicode_width::UnicodeWidthStr;

use super::{
    dates::{self, Stated},
    pattern,
};

/// How many lines may stand above the body.
pub const HEAD: usize = 40;

/// The date of the dateline, among the lines above the body and the body's first. One without a
/// label must be within the first `near` lines.
pub fn in_head<'a>(lines: impl Iterator<Item = &'a str>, near: usize) -> Option<Stated> {
    let mut unlabelled = None;
    for (number, line) in lines.take(HEAD).enumerate() {
        match in_line(line) {
            Some((Mark::Label, stated)) => return Some(stated),
            // The first line is the headline, in which a date is part of the news.
            Some((Mark::Byline, _)) if number == 0 => {}
            Some((_, stated)) if number < near => unlabelled = unlabelled.or(Some(stated)),
            _ => {}
        }
        if is_prose(line) {
            break;
        }
    }
    unlabelled
}

/// Whether a line is part of the body, as against a heading, a byline or a field.
pub fn is_prose(line: &str) -> bool {
    let line = line.trim();
    let sentence = || line.contains('。') || line.len() > 60 && line.ends_with('.');
    !line.starts_with('【') && (line.len() > 400 || sentence())
}

/// What shows that a line is a dateline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    /// Words such as "Published" or 发布时间, or the form of a news agency's opening.
    Label,
    /// The date has the line to itself.
    Alone,
    /// The rest of the line is names, not a sentence.
    Byline,
}

/// The date that a line gives as the date of publication.
pub fn in_line(line: &str) -> Option<(Mark, Stated)> {
    let start = &line[..line.floor_char_boundary(240)];
    if !pattern!("[0-9０-９]{4}|[一二][〇○零Oo0九]..年").is_match(start) {
        return None;
    }
    let text = dates::fold(start);
    dates::find(&text).find_map(|(at, stated)| {
        let (before, after) = (text[..at.start].trim_start(), text[at.end..].trim_end());
        let timed = text[at].contains(':');
        Some((mark(before, after, timed, start.len() == line.len())?, stated.known()?))
    })
}

/// Judges a date by the words around it. A `timed` one has a clock time, as few in prose do.
fn mark(before: &str, after: &str, timed: bool, whole_line: bool) -> Option<Mark> {
    const WEEKDAY: &str = "(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?)";
    let label = pattern!(
        r"(?i)(?:(?:^|[ |(\[【*>])(?:日 *期|[时時] *[间間]|date|time)[ *]*[:\]】]",
        "|(?:[发發][布佈表稿文]|出版|刊[发登]|成文|印发)(?:日期|[时時][间間]|于|於)",
        "|(?:^|[|·•] *|first )(?:published|posted|released|issued|(?:publication|release) date))",
        r"(?: on| online)?[ :*\]】]*",
        WEEKDAY,
        "?[,. ]*$",
    );
    let other_event = pattern!(
        "(?i)更新|修改|修订|截止|实施|施行|生效|访问|下载|打印|收稿|今天|今日是",
        "|updated|modified|revised|accessed|retrieved|received|accepted|submitted|printed",
        "|effective|deadline|expires|today|due ",
    );
    let agency = pattern!(r"^ ?(?:[电電讯訊]|专电|消息)(?:$|[ (:，,/])").is_match(after)
        && !before.contains(['，', '。', '据'])
        && before.width() <= 30
        || pattern!(r"^[A-Z][A-Z .]{2,}[A-Za-z .,]{0,30}[,(—–-] ?$").is_match(before)
            && pattern!(r"^\)? ?(?:[(/—–]|-[- ])").is_match(after);
    // A date that runs into Chinese words is part of a sentence.
    let set_off = timed
        || !after.starts_with(|c: char| c.is_alphabetic() || c == '，')
        || pattern!("^(?:来源|來源|作者|编辑|星期|周[一二三四五六日]|浏览|点击|阅读)")
            .is_match(after);
    let stamped = whole_line && pattern!("^ *(?:[发發][布佈]|印发)(?:$| )").is_match(after);
    if agency || set_off && label.is_match(before) || stamped && !before.contains('，') {
        return Some(Mark::Label);
    }
    let just_before = &before[before.ceil_char_boundary(before.len().saturating_sub(20))..];
    if !whole_line || !set_off || other_event.is_match(just_before) {
        return None;
    }
    let rest = format!("{before} {after}");
    if other_event.find(after.trim_start()).is_some_and(|word| word.start() == 0)
        && dates::find(after).next().is_none()
    {
        return None;
    }
    if pattern!(r"(?i)^[ #*_()\[\]【】,.]*(?:星期.|", WEEKDAY, r")?[ *_()\[\]【】,.]*$")
        .is_match(&rest)
    {
        return Some(Mark::Alone);
    }
    let small_word = |word: &&str| word.bytes().all(|byte| byte.is_ascii_lowercase());
    let of_bylines = "by on at in of the and for am pm min read comments posted published";
    let sentence = rest.contains('。')
        || !timed && !rest.contains("来源") && pattern!("[，!?《]|[一-龥]{17}").is_match(&rest)
        || pattern!("[a-z]{3}\\.$").is_match(rest.trim_end())
        || rest
            .split_whitespace()
            .filter(small_word)
            .any(|word| !of_bylines.split(' ').any(|known| known == word));
    // A PDF may put a space between Chinese words and digits, so only a name may come before one.
    let joined = pattern!(r"[\w/=-]$|[于於在至自从到和据的是为] $").is_match(before) && !timed;
    (!sentence && !joined).then_some(Mark::Byline)
}

/// The date with which a notice or a letter is signed, or on which a law was adopted.
pub fn of_signing(text: &str) -> Option<Stated> {
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let signed = lines().rev().take(3).take_while(|line| !is_prose(line)).find_map(|line| {
        in_line(line).filter(|(mark, _)| *mark != Mark::Byline).map(|(_, stated)| stated)
    });
    signed.or_else(|| {
        let head = &text[..text.floor_char_boundary(900)];
        let adoption =
            pattern!(r"\n\s*[(（][0-9０-９]{4}年[^()（）]*(?:通过|公布|发布)[^()（）]*[)）]");
        let adoption = dates::fold(adoption.find(head)?.as_str());
        // An amended law lists several dates, and does not say which edition this is.
        let mut found =
            dates::find(&adoption).filter(|(at, _)| !adoption[at.end..].starts_with('起'));
        found.next().filter(|_| found.next().is_none()).map(|(_, stated)| stated)
    })
}

/// The date in a file's name or a page's address.
pub fn in_name(name: &str) -> Option<Stated> {
    // A hash may hold eight digits by chance.
    let hash = |word: &str| {
        word.len() >= 12
            && word.bytes().all(|byte| byte.is_ascii_hexdigit())
            && word.bytes().any(|byte| byte.is_ascii_alphabetic())
    };
    let name = dates::fold(name);
    let words = || name.split(|c: char| !c.is_ascii_alphanumeric());
    if words().any(hash) && words().all(|word| word.len() != 4 && word.len() != 8) {
        return None;
    }
    let found = dates::find(&name).next().map(|(_, stated)| stated);
    found.or_else(|| {
        let stamp = words().find(|word| matches!(word.len(), 12 | 14) && word.starts_with("20"))?;
        let day = dates::number(&stamp[..8])?;
        dates::number(stamp).filter(|time| time.date() == day.date()).map(Stated::Clear)
    })
}
