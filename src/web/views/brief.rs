//! A digest, for the page and for a file to send.

use maud::{Markup, html};

use super::Ui;
use crate::{
    document::Id,
    reports::{Digest, Followed, Headline, Story},
    web::wording::date,
};

impl Ui {
    pub fn brief(&self, digest: &Digest) -> Markup {
        html! {
            @for subject in digest.subjects.iter().filter(|subject| subject.documents > 0) {
                (self.card(&self.language.subject(subject), self.subject(subject)))
            }
            div.grid {
                @for story in &digest.topics { (self.story(digest, story)) }
                @if !digest.others.is_empty() { (self.card(self.say("In no story yet", "尚未形成话题"), self.headlines(&digest.others))) }
            }
            @if digest.more > 0 { p.note { (self.language.left_out(digest.more)) } }
        }
    }

    fn sourced(&self, line: &Headline) -> Markup {
        html! {
            (self.document_link(line.id, &line.headline))
            (self.outlet(line.outlet.as_deref(), line.url.as_deref())) " " time.note { (date(line.time)) }
        }
    }

    fn subject(&self, subject: &Followed) -> Markup {
        html! {
            ol.hits {
                @for story in &subject.stories {
                    li {
                        @if let Some(topic) = &story.granule { p.place { (self.granule_link(topic)) span { (self.language.reports(story.documents)) } } }
                        @for found in &story.matches { h3 { (self.sourced(&found.document)) } p { (found.snippet) } }
                    }
                }
            }
            @if subject.more > 0 { p.note { (self.language.left_out(subject.more)) } }
        }
    }

    fn story(&self, digest: &Digest, story: &Story) -> Markup {
        let topic = story.granule.as_ref().and_then(|topic| self.href(Id::Granule(topic.id)));
        html! {
            section.card {
                h3 { (self.sourced(&story.headlines[0])) }
                @if let Some(gist) = &story.gist { p { (gist) } }
                p.note { a href=[topic] { (self.language.facts(digest, story)) } }
                (self.headlines(&story.headlines[1..]))
            }
        }
    }
}
