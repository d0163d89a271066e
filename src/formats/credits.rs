//! The outlet and the author that a text itself names.

use super::{dateline::is_prose, pattern};
use crate::document::Details;

/// The lines above the body that may be a byline.
const HEAD: usize = 6;

/// Fills in what the file did not state, from a byline or an agency's dateline.
pub fn complete(details: &mut Details, text: &str) {
    let text = &text[..text.floor_char_boundary(1500)];
    let agency = pattern!(
        r"^[\s【(（]*(?:[据據]?([一-龥]{2,4}?(?:社|网|網|报|報))[一-龥]{0,8} ?[0-9]{1,2}月[0-9]{1,2}日 ?(?:专?电|電|讯|訊|消息)",
        r"|[A-Z][A-Za-z .,'-]{2,40}[0-9]{0,2} \(([A-Z][A-Za-z ]{1,20})\) ?(?:[-—–]|--))"
    );
    let outlet = pattern!(
        r"(?:^|[\s|])(?:(?:文章|信息|稿件)?[来來]源|Source)[:：] ?([^\s|:：，。]{2,30}(?: [A-Z]\w+)*)"
    );
    let author = pattern!(
        r"(?:^|[\s|])作者[:：] ?([^\s|:：，。]{2,30})|^By ((?:[A-Z][\w.'-]+ ?(?:and )?){2,6})$"
    );
    let fill = |slot: &mut Option<String>, pattern: &regex::Regex, line| {
        if slot.is_none() && pattern.is_match(line) {
            let found = pattern.captures(line).and_then(|found| found.get(1).or(found.get(2)));
            *slot = found.map(|name| name.as_str().trim().to_owned());
        }
    };
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()).take(HEAD) {
        fill(&mut details.outlet, agency, &line[..line.floor_char_boundary(100)]);
        if is_prose(line) {
            break;
        }
        fill(&mut details.outlet, outlet, line);
        fill(&mut details.author, author, line);
    }
}
