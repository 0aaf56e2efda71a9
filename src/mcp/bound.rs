//! Keeping results to a size that a model can take.

/// The most bytes of output in one result.
pub const MAX_OUTPUT: usize = 30_000;
/// The most terminals or tasks in one result.
pub const MAX_ITEMS: usize = 100;

/// Keeps the start and the end of `text`, and marks the cut. Returns whether there was one.
pub fn cut(text: &mut String, limit: usize) -> bool {
    if text.len() <= limit {
        return false;
    }
    let (start, end) = (text.floor_char_boundary(limit / 3), text.ceil_char_boundary(text.len() - limit / 3 * 2));
    // Whole lines, where one ends nearby.
    let start = text[..start].rfind('\n').filter(|at| *at > start / 2).unwrap_or(start);
    let end = text[end..].find('\n').filter(|at| *at < limit / 3).map_or(end, |at| end + at + 1);
    text.replace_range(start..end, &format!("\n[nexus: {} bytes left out]\n", end - start));
    true
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cut_keeps_both_ends_and_whole_characters() {
        for text in ["日本語".repeat(100), "a line\n".repeat(100)] {
            let mut short = text.clone();
            assert!(super::cut(&mut short, 100) && short.len() < 140);
            let (start, rest) = short.split_once("\n[nexus: ").unwrap();
            let (count, end) = rest.split_once(" bytes left out]\n").unwrap();
            assert!(text.starts_with(start) && text.ends_with(end));
            assert_eq!(start.len() + count.parse::<usize>().unwrap() + end.len(), text.len());
        }
    }
}
