//! What Windows' console host, which stands between the child and the terminal, shows of the state that the
//! child leaves behind.

use super::terminal::Terminal;

/// How the console host sends the child's output on.
#[derive(Clone, Copy)]
#[cfg_attr(unix, allow(dead_code))]
pub(crate) enum ConsoleHost {
    /// It keeps a screen of its own, and sends pictures of that.
    Repaints,
    PassesThrough,
}

impl ConsoleHost {
    /// Like [`Terminal::unrestored`], without what is the host's doing and not the child's.
    pub(crate) fn unrestored(self, terminal: &Terminal) -> Vec<&'static str> {
        let mut terminal = terminal.without_replies();
        if let Self::Repaints = self {
            // A picture ends with the colours and the link of the last cell that it drew, whatever the
            // child has done since. The host resets them only when it begins the next one.
            terminal.pen = Default::default();
            terminal.link = None;
        }
        terminal.unrestored()
    }

    /// What a child can leave changed with no sign of it in the output.
    pub(crate) fn hidden(self) -> &'static str {
        match self {
            Self::Repaints => {
                "echo and line mode, focus reports, colours and attributes, links, line drawing, the \
                 scroll region, wrapping, insert, origin and newline mode, and on some versions the \
                 alternate screen and the modes of the mouse and the keys"
            }
            Self::PassesThrough => "echo and line mode, and focus reports",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::term::tests::after;

    #[test]
    fn the_pen_at_the_end_of_a_picture_is_not_the_childs_and_a_hidden_cursor_is() {
        let terminal = after("\x1b[?25l\x1b[m\x1b[32m\x1b]8;id=1;http://a\x1b\\ok\r\n");
        assert_eq!(
            ConsoleHost::Repaints.unrestored(&terminal),
            ["cursor hidden"]
        );
        assert_eq!(
            ConsoleHost::PassesThrough.unrestored(&terminal),
            ["cursor hidden", "colour or attribute on", "link open"]
        );
    }
}
