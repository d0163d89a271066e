//! PDFs with a text layer.

use std::collections::VecDeque;

use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, RenderContent, SoftMask,
    font::{Glyph, GlyphRun},
    hayro_cmap::BfString,
    hayro_syntax::{
        LoadPdfError, Pdf,
        object::{self, Dict},
    },
    interpret_page,
    kurbo::{Affine, BezPath, Point, Rect, Vec2},
};
use rustc_hash::FxHashMap;
use unicode_width::UnicodeWidthStr;

use super::{Article, Unreadable, dateline, headline, limits, one_line};

/// A scanner may stamp so many bytes, its name or a number, on each page.
const STAMP: usize = 20;
/// Up to one unknown glyph in this many bytes is a bullet or an icon.
const STRAY_GLYPHS: usize = 100;
/// The glyphs among which one that is drawn again is looked for.
const RECENT: usize = 256;

#[derive(Debug, Default)]
struct Line {
    text: String,
    /// The sum of its glyphs' sizes, in points.
    sizes: f64,
    glyphs: usize,
    /// The way that it runs, in quarter turns.
    turn: i8,
    /// Whether it runs as most of its page does.
    upright: bool,
    vertical: bool,
    /// How far its baseline is from the page's corner.
    y: f64,
}

impl Line {
    fn size(&self) -> f64 {
        self.sizes / self.glyphs.max(1) as f64
    }
}

pub fn read(bytes: Vec<u8>) -> Result<Article, Unreadable> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Unreadable::Locked,
        LoadPdfError::Invalid => Unreadable::damaged("it is not a valid PDF"),
    })?;
    let settings =
        InterpreterSettings { render_content: RenderContent::PAGE, ..Default::default() };
    let (cache, mut reader) = (InterpreterCache::new(), TextReader::default());
    let (mut pages, mut length, mut garbled, mut scanned, mut unknown) = (Vec::new(), 0, 0, 0, 0);
    for page in pdf.pages().iter() {
        let area = Rect::new(-1e5, -1e5, 1e5, 1e5);
        let mut context =
            Context::new(Affine::IDENTITY, area, &cache, pdf.xref(), settings.clone());
        let pictures = reader.pictures;
        interpret_page(page, &mut context, &mut reader);
        let lost = reader.unknown;
        let Some(lines) = reader.take_lines() else {
            garbled += 1;
            continue;
        };
        unknown += lost;
        scanned += usize::from(
            reader.pictures > pictures
                && lines.iter().map(|line| line.text.len()).sum::<usize>() < STAMP,
        );
        length += lines.iter().map(|line| line.text.len() as u64).sum::<u64>();
        limits::DOCUMENT.check(length)?;
        pages.push(lines);
    }

    let cover = pages.iter().find(|lines| !lines.is_empty()).map_or(&[][..], Vec::as_slice);
    let text = body(&pages);
    let cause = "fonts do not say which characters they draw";
    if garbled > 0 && text.is_empty() {
        return Err(Unreadable::Unsupported(format!("its {cause}; run OCR on it first")));
    }
    let notes = [
        (garbled > 0).then(|| format!("{garbled} of its pages were left out, as their {cause}")),
        (scanned > 0)
            .then(|| format!("{scanned} of its pages are pictures with no text; run OCR on it")),
        (unknown > text.len() / STRAY_GLYPHS)
            .then(|| format!("{unknown} characters were left out, as their {cause}")),
    ];
    let note = notes.into_iter().flatten().reduce(|all, note| format!("{all}; {note}"));

    if reader.pictures >= pages.len().max(1) && text.len() < STAMP * pages.len() {
        return Err(Unreadable::Scan);
    } else if text.is_empty() {
        return Err(if reader.drawn { Unreadable::Scan } else { Unreadable::Empty });
    }
    let time = dateline::in_head(cover.iter().map(|line| line.text.as_str()), dateline::HEAD);
    Ok(Article {
        title: title(cover, body_size(&pages)).or_else(|| headline::in_text(&text)),
        time,
        text,
        note,
        ..Article::default()
    })
}

/// The text without page numbers, and with running heads and feet only where they first stand.
fn body(pages: &[Vec<Line>]) -> String {
    let shape = |line: &Line| line.text.replace(|c: char| !c.is_alphabetic(), "");
    let at_edge = |at: usize, lines: &[Line]| at < 2 || at + 2 >= lines.len();
    let mut repeats = FxHashMap::<String, (usize, bool)>::default();
    for lines in pages {
        for (_, line) in lines.iter().enumerate().filter(|(at, _)| at_edge(*at, lines)) {
            repeats.entry(shape(line)).or_default().0 += 1;
        }
    }
    let mut text = String::new();
    for lines in pages {
        for (at, line) in lines.iter().enumerate() {
            if at_edge(at, lines)
                && let Some((count, seen)) = repeats.get_mut(&shape(line))
                && (shape(line).is_empty() && line.text.len() < 9
                    || *count >= 3.max(pages.len() / 3) && std::mem::replace(seen, true))
            {
                continue;
            }
            // A word that was hyphenated at the margin is made whole.
            let broken = text.strip_suffix("-\n").is_some_and(|t| t.ends_with(char::is_lowercase));
            if broken && line.text.starts_with(char::is_lowercase) {
                text.truncate(text.len() - 2);
            }
            text.extend([&line.text, "\n"]);
        }
    }
    text.trim_end().to_owned()
}

fn body_size(pages: &[Vec<Line>]) -> f64 {
    let mut sizes: Vec<_> = pages.iter().flatten().map(Line::size).collect();
    sizes.sort_by(f64::total_cmp);
    sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or_default()
}

/// The lines in the largest type on the first page. A PDF's own title field is too often a file's
/// name or a template's.
fn title(lines: &[Line], body_size: f64) -> Option<String> {
    let fits = |line: &Line| {
        let letters = line.text.replace(|c: char| !c.is_alphabetic(), "");
        line.upright && letters.width() >= 4 && !headline::is_masthead(&line.text)
    };
    let largest = lines.iter().filter(|line| fits(line)).map(Line::size).fold(0.0, f64::max);
    if largest < 1.08 * body_size {
        return None;
    }
    let is_largest = |line: &&Line| fits(line) && line.size() > 0.93 * largest;
    let first = lines.iter().position(|line| is_largest(&line))?;
    let mut y = lines[first].y;
    let block = lines[first..].iter().take_while(is_largest);
    let block =
        block.take_while(|line| (std::mem::replace(&mut y, line.y) - line.y).abs() < 4.0 * largest);
    let title = headline::joined(block.take(6).map(|line| line.text.as_str()));
    (title.width() <= 2 * headline::WIDEST && !title.contains('。')).then_some(title)
}

/// Gathers glyphs into lines, in the order in which the page draws them.
#[derive(Default)]
struct TextReader {
    lines: Vec<Line>,
    /// Where the last glyph started and ended, and its size.
    last: Option<(Point, Point, f64)>,
    /// The latest glyphs, with where each started.
    recent: VecDeque<(Point, String)>,
    /// For each open span of marked content, the text that stands for its glyphs until that is used.
    actual: Vec<Option<String>>,
    known: usize,
    unknown: usize,
    pictures: usize,
    drawn: bool,
}

impl TextReader {
    /// The page's lines, unless most of its glyphs have no known character.
    fn take_lines(&mut self) -> Option<Vec<Line>> {
        self.last = None;
        self.recent.clear();
        self.actual.clear();
        let mut lines = std::mem::take(&mut self.lines);
        lines.iter_mut().for_each(|line| line.text = one_line(&line.text));
        lines.retain(|line| !line.text.is_empty());
        let running = |turn| {
            lines.iter().filter(|line| line.turn == turn).map(|line| line.glyphs).sum::<usize>()
        };
        let usual = (0..4).rev().max_by_key(|&turn| running(turn));
        lines.iter_mut().for_each(|line| line.upright = Some(line.turn) == usual);
        (std::mem::take(&mut self.unknown) <= std::mem::take(&mut self.known)).then_some(lines)
    }

    /// `place` maps the glyph's space, which has 1000 units to the em, to the page.
    fn push(&mut self, text: &str, place: Affine, width: f64) {
        let start = place * Point::ZERO;
        let along = (place * Point::new(1.0, 0.0) - start).normalize();
        let size = (place * Point::new(0.0, 1000.0) - start).hypot();
        let end = place * Point::new(width, 0.0);
        // Bold type may be a glyph or a whole run drawn again, almost in place.
        if self
            .recent
            .iter()
            .any(|(at, drawn)| (*at - start).hypot2() < (0.1 * size).powi(2) && drawn == text)
        {
            return;
        }
        self.recent.truncate(RECENT);
        self.recent.push_front((start, text.to_owned()));
        let wide = |c: char| c > '\u{2e7f}';
        let last = self.last.replace((start, end, size));
        // In a vertical line, each character stands one below the last.
        if let (Some((from, ..)), Some(line)) = (last, self.lines.last_mut())
            && (start - from).dot(along).abs() < 0.3 * size
            && (0.8..1.3).contains(&((start - from).cross(along) / size))
            && text.starts_with(wide)
            && line.text.ends_with(wide)
            && (line.glyphs == 1 || line.vertical)
        {
            line.text.push_str(text);
            (line.vertical, line.sizes, line.glyphs) = (true, line.sizes + size, line.glyphs + 1);
            return;
        }
        let step = last.map(|(_, to, before)| (start - to, size.max(before)));
        let same_line = |(gap, size): &(Vec2, f64)| gap.cross(along).abs() < 0.6 * size;
        let (Some((gap, scale)), Some(line)) = (step.filter(same_line), self.lines.last_mut())
        else {
            let turn = ((along.atan2() / std::f64::consts::FRAC_PI_2).round() as i8).rem_euclid(4);
            let text = text.to_owned();
            return self.lines.push(Line {
                text,
                sizes: size,
                glyphs: 1,
                turn,
                y: along.cross(start.to_vec2()),
                ..Line::default()
            });
        };

        let space = if line.text.ends_with(wide) && text.starts_with(wide) { 0.7 } else { 0.15 };
        if gap.dot(along) > space * scale || gap.dot(along) < -2.0 * scale {
            line.text.push(' ');
        }
        line.text.push_str(text);
        if !text.trim().is_empty() {
            line.sizes += size;
            line.glyphs += 1;
        }
    }
}

impl Device<'_> for TextReader {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, _: &DrawMode) {
        for glyph in run.glyphs() {
            let actual = self.actual.iter_mut().flatten().next().map(std::mem::take);
            if actual.as_ref().is_some_and(String::is_empty) {
                continue;
            }
            let text = match actual.map(BfString::String).or_else(|| glyph.as_unicode()) {
                Some(BfString::Char(character)) => character.to_string(),
                Some(BfString::String(text)) => text,
                None => String::new(),
            };
            let meaningless = |c: char| {
                c.is_control() && !c.is_whitespace()
                    || matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{fffd}'..='\u{ffff}')
            };
            if text.is_empty() || text.contains(meaningless) {
                self.unknown += 1;
                continue;
            }
            self.known += 1;
            let width = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            let place = props.transform * glyph.transform();
            self.push(&text, place, f64::from(width.unwrap_or(500.0)));
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let text =
            properties.and_then(|properties| properties.get::<object::String>(&b"ActualText"[..]));
        // A PDF's text strings are Unicode after a byte order mark, and otherwise nearly Latin-1.
        self.actual.push(
            text.map(|text| encoding_rs::WINDOWS_1252.decode(text.as_bytes()).0.into_owned()),
        );
    }

    fn end_marked_content(&mut self) {
        self.actual.pop();
    }

    fn draw_image(&mut self, _: Image<'_, '_>, _: ImageDrawProps<'_>) {
        self.pictures += 1;
        self.drawn = true;
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {
        self.drawn = true;
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'_>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }

    fn pop_clip(&mut self) {}

    fn pop_transparency_group(&mut self) {}
}
