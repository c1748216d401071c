//! Hides the secrets on a screen.

use super::Screen;

impl Screen {
    /// The same screen, with the stars for each cell of a secret stored in that cell. `mask` and `crop`
    /// start from this, since what they leave of a secret may be too little to recognise.
    pub(super) fn with_secrets_marked(&self) -> Self {
        let mut marked = self.clone();
        if self.secrets.is_empty() {
            return marked;
        }
        let lines = self.rows.iter().map(|row| row.text(row.used()) + "\n");
        let lines: Vec<_> = lines.collect();
        let mut masked = lines.clone();
        self.secrets.mask_pieces(masked.iter_mut().collect());
        for ((row, line), masked) in marked.rows.iter_mut().zip(lines).zip(masked) {
            if masked == line {
                continue;
            }
            // Masking keeps the number of characters.
            let used = row.used();
            let mut masked = masked.chars();
            for cell in &mut row.edit().cells[..used] {
                let stars: String = masked.by_ref().take(cell.text().chars().count()).collect();
                if stars != cell.text() {
                    *cell = cell.with_redacted(&stars);
                }
            }
        }
        marked
    }

    /// The screen as it may be shown to others, with stars for its secrets.
    pub(super) fn redacted(&self) -> Self {
        let mut screen = self.with_secrets_marked();
        if self.secrets.is_empty() {
            return screen;
        }
        screen.status.title = self.secrets.mask(self.title()).into();
        for row in &mut screen.rows {
            for col in 0..row.cells.len() {
                if let Some(stars) = row.cells[col].redacted() {
                    row.edit().cells[col] = row.cells[col].with_text(stars);
                }
            }
        }
        screen
    }
}
