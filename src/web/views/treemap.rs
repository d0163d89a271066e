//! Granules as rectangles, sized by documents and coloured by trend.
//!
//! The rectangles are SVG attributes, which need neither a script nor an inline style.

use itertools::Itertools;
use maud::{Markup, html};
use streemap::Rect;

use super::{Links, Ui, parts::trend_class};
use crate::{
    document::Id,
    reports::{Map, Tile, Trend},
    tree::Kind,
    web::wording::{number, span},
};

/// The usual sizes in pixels, for which the rectangles are made nearly square. The style sheet
/// shows one of the two layouts, and stretches it to fit.
const WIDE: (f32, f32) = (1200.0, 520.0);
const NARROW: (f32, f32) = (360.0, 460.0);
/// A map of no more tiles than this is half as high, which leaves room for what is below it.
const FEW: usize = 8;
/// A tile shows its children if it is this large, under a heading this high.
const GROUP: (f32, f32) = (130.0, 100.0);
const HEADING: f32 = 28.0;
/// Smaller tiles, in square pixels, are gathered into one.
const SMALLEST: f32 = 900.0;
/// The least width of a letter that can be read, and the most letters that the style sheet allows for.
const LETTER: f32 = 6.5;
const LONGEST_WORD: usize = 24;

impl Ui {
    pub fn treemap(&self, map: &Map) -> Markup {
        let trends =
            [Some(Trend::New), Some(Trend::Rising), Some(Trend::Steady), Some(Trend::Fading), None];
        let few =
            map.top.children.iter().map(|tile| tile.children.len().max(1)).sum::<usize>() <= FEW;
        let sized = |(width, height): (f32, f32)| (width, if few { height / 2.0 } else { height });
        html! {
            @if !map.top.children.is_empty() {
                figure.treemap.few[few] {
                    div.wide { (self.tiles(&map.top, sized(WIDE), true)) }
                    div.narrow { (self.tiles(&map.top, sized(NARROW), true)) }
                    figcaption {
                        span { (self.say("Trend in ", "趋势：")) (self.language.window(map.window)) }
                        span { @for trend in trends { (self.badge(trend)) } }
                    }
                }
            }
        }
    }

    /// The children of a tile, laid out in a box of this size.
    fn tiles(&self, parent: &Tile, (width, height): (f32, f32), outer: bool) -> Markup {
        let whole = Rect::from_size(width, height);
        let seen = |tile: &&Tile| {
            width * height * tile.documents as f32 / parent.documents as f32 >= SMALLEST
        };
        let mut cells: Vec<_> = parent
            .children
            .iter()
            .filter(seen)
            .map(|tile| (Some(tile), tile.documents, whole))
            .collect();
        let rest =
            parent.documents.saturating_sub(cells.iter().map(|(_, documents, _)| documents).sum());
        cells.extend((rest > 0).then_some((None, rest, whole)));
        streemap::squarify(
            whole,
            &mut cells,
            |(_, documents, _)| *documents as f32,
            |(.., cell), rect| *cell = rect,
        );
        let shown = cells.iter().filter_map(|cell| Some(cell.0?.granule.id)).join(" ");
        let percent = |part: f32, all: f32| format!("{:.2}%", 100.0 * part / all);
        html! {
            svg width="100%" height="100%" {
                @for (tile, documents, Rect { x, y, w, h }) in cells {
                    foreignObject x=(percent(x, width)) y=(percent(y, height)) width=(percent(w, width)) height=(percent(h, height)) {
                        @match tile {
                            Some(tile) if outer && !tile.children.is_empty() && w >= GROUP.0 && h >= GROUP.1 => div.group {
                                (self.tile(tile, "heading", w, true))
                                div.inside { (self.tiles(tile, (w, h - HEADING), false)) }
                            },
                            Some(tile) => (self.tile(tile, "tile", w, outer)),
                            None => (self.rest(parent, &shown, documents, outer)),
                        }
                    }
                }
            }
        }
    }

    /// Only outer tiles take the Tab key: the inner ones are one Enter away.
    fn tile(&self, tile: &Tile, class: &str, width: f32, outer: bool) -> Markup {
        let (language, granule) = (self.language, &tile.granule);
        let facts = [
            language.kind(granule.kind),
            &language.documents(tile.documents),
            language.trend(tile.trend),
        ]
        .join(" · ");
        let (href, label) = (self.href(Id::Granule(granule.id)), language.label(granule));
        // The style sheet sizes the type for the longest word. A tile too narrow for it has only its tooltip.
        let words = label.split(|c: char| c.is_whitespace() || c >= '\u{2e80}');
        let letters = words.map(|word| word.chars().count()).max().unwrap_or(0).next_multiple_of(2);
        let fits = letters <= LONGEST_WORD && width >= LETTER * (letters + 2) as f32;
        html! {
            a class={ (class) " " (trend_class(tile.trend)) } href=[&href] title={ (self.language.label(granule)) "\n" (facts) } tabindex=[(!outer && href.is_some()).then_some(-1)] {
                b class={ "w" (letters) @if !granule.kind.is_event() { " phrases" } } { @if fits { (label) } }
                small {
                    (number(tile.documents))
                    @if granule.kind != Kind::Theme { time { (span(granule.first, granule.last)) } }
                }
            }
        }
    }

    /// The documents that are in small children, or in none.
    fn rest(&self, parent: &Tile, shown: &str, documents: usize, outer: bool) -> Markup {
        let left_out = match &self.links {
            Links::Site(state) => state.get("outside").unwrap_or_default(),
            Links::File(_) => "",
        };
        let (name, href) = (
            self.say("Others", "其他"),
            self.listing(&[
                ("in", parent.granule.id.to_string()),
                ("outside", format!("{shown} {left_out}").trim().into()),
            ]),
        );
        html! {
            a.tile.rest href=[&href] title={ (name) "\n" (self.language.documents(documents)) } tabindex=[(!outer && href.is_some()).then_some(-1)] {
                b { (name) }
                small { (number(documents)) }
            }
        }
    }
}
