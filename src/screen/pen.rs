//! Translates a style to avt's pen, and back. The pen has no room for `Hidden`.

use avt::ansi::{Function, SgrOp};

use crate::term::{Attribute, Color, Style};

/// What turns the pen of the style `old` into that of `new`.
pub(super) fn change(old: &Style, new: &Style) -> Function<'static> {
    let foreground = match to_avt(new.foreground) {
        Some(color) => SgrOp::SetForegroundColor(color),
        None => SgrOp::ResetForegroundColor,
    };
    // This is by far the commonest change, and each part costs time.
    if old.has_attributes_of(new) && old.background == new.background {
        return Function::Sgr([foreground].as_slice().into());
    }
    let mut changes = vec![SgrOp::Reset, foreground];
    changes.extend(to_avt(new.background).map(SgrOp::SetBackgroundColor));
    changes.extend(new.attributes().filter_map(|attribute| match attribute {
        Attribute::Bold => Some(SgrOp::SetBoldIntensity),
        Attribute::Dim => Some(SgrOp::SetFaintIntensity),
        Attribute::Italic => Some(SgrOp::SetItalic),
        Attribute::Underlined => Some(SgrOp::SetUnderline),
        Attribute::Blinking => Some(SgrOp::SetBlink),
        Attribute::Inverse => Some(SgrOp::SetInverse),
        Attribute::Struck => Some(SgrOp::SetStrikethrough),
        Attribute::Hidden => None,
    }));
    Function::Sgr(changes.into())
}

pub(super) fn style(pen: &avt::Pen, hidden: bool) -> Style {
    let mut style = Style::PLAIN;
    style.foreground = from_avt(pen.foreground());
    style.background = from_avt(pen.background());
    style.set(Attribute::Bold, pen.is_bold());
    style.set(Attribute::Dim, pen.is_faint());
    style.set(Attribute::Italic, pen.is_italic());
    style.set(Attribute::Underlined, pen.is_underline());
    style.set(Attribute::Blinking, pen.is_blink());
    style.set(Attribute::Inverse, pen.is_inverse());
    style.set(Attribute::Struck, pen.is_strikethrough());
    style.set(Attribute::Hidden, hidden);
    style
}

/// A cell with the pen of `like` that holds the narrow character `c`. Only a terminal can make one.
pub(super) fn cell_like(like: &avt::Cell, c: char) -> avt::Cell {
    let mut terminal = avt::Terminal::new(1, 1).expect("1x1 is a valid size");
    terminal.execute(change(&Style::PLAIN, &style(like.pen(), false)));
    terminal.feed(c);
    terminal.screen().row(0).map_or(*like, |row| row[0])
}

fn to_avt(color: Color) -> Option<avt::Color> {
    match color {
        Color::Default => None,
        Color::Indexed(index) => Some(avt::Color::Indexed(index)),
        Color::Rgb(r, g, b) => Some(avt::Color::rgb(r, g, b)),
    }
}

fn from_avt(color: Option<avt::Color>) -> Color {
    match color {
        None => Color::Default,
        Some(avt::Color::Indexed(index)) => Color::Indexed(index),
        Some(avt::Color::RGB(rgb)) => Color::Rgb(rgb.r, rgb.g, rgb.b),
    }
}
