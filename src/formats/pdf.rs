//! PDFs with a text layer.

use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, RenderContent, SoftMask,
    font::{Glyph, GlyphRun},
    hayro_cmap::BfString,
    hayro_syntax::{LoadPdfError, Pdf},
    interpret_page,
    kurbo::{Affine, BezPath, Point, Rect, Vec2},
};
use rustc_hash::FxHashMap;
use unicode_width::UnicodeWidthStr;

use super::{Article, Unreadable, dateline, headline, limits, one_line};

#[derive(Debug, Default)]
struct Line {
    text: String,
    /// The sum of its glyphs' sizes, in points.
    sizes: f64,
    glyphs: usize,
    upright: bool,
    /// The height of its baseline on the page.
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
    let (mut pages, mut length, mut garbled) = (Vec::new(), 0, 0);
    for page in pdf.pages().iter() {
        let area = Rect::new(-1e5, -1e5, 1e5, 1e5);
        let mut context =
            Context::new(Affine::IDENTITY, area, &cache, pdf.xref(), settings.clone());
        interpret_page(page, &mut context, &mut reader);
        let Some(lines) = reader.take_lines() else {
            garbled += 1;
            continue;
        };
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
    let note =
        (garbled > 0).then(|| format!("{garbled} of its pages were left out, as their {cause}"));
    // A scanner may stamp its name or a number on each page.
    if reader.pictures >= pages.len().max(1) && text.len() < 20 * pages.len() {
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
    known: usize,
    unknown: usize,
    pictures: usize,
    drawn: bool,
}

impl TextReader {
    /// The page's lines, unless most of its glyphs have no known character.
    fn take_lines(&mut self) -> Option<Vec<Line>> {
        self.last = None;
        let mut lines = std::mem::take(&mut self.lines);
        lines.iter_mut().for_each(|line| line.text = one_line(&line.text));
        lines.retain(|line| !line.text.is_empty());
        (std::mem::take(&mut self.unknown) <= std::mem::take(&mut self.known)).then_some(lines)
    }

    /// `place` maps the glyph's space, which has 1000 units to the em, to the page.
    fn push(&mut self, text: &str, place: Affine, width: f64) {
        let start = place * Point::ZERO;
        let along = (place * Point::new(1.0, 0.0) - start).normalize();
        let size = (place * Point::new(0.0, 1000.0) - start).hypot();
        let end = place * Point::new(width, 0.0);
        let last = self.last.replace((start, end, size));
        let step = last.map(|(from, to, before)| (start - from, start - to, size.max(before)));
        let same_line = |(_, gap, size): &(Vec2, Vec2, f64)| gap.cross(along).abs() < 0.6 * size;
        let (Some((step, gap, scale)), Some(line)) =
            (step.filter(same_line), self.lines.last_mut())
        else {
            let upright = along.x.abs() > 0.9;
            let text = text.to_owned();
            return self.lines.push(Line { text, sizes: size, glyphs: 1, upright, y: start.y });
        };
        // Bold type may be one glyph drawn again, almost in place.
        if step.hypot() < 0.1 * size && line.text.ends_with(text) {
            return;
        }
        let wide = |c: char| c > '\u{2e7f}';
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
            let text = match glyph.as_unicode() {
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
