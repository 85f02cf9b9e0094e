//! Tables with every value under its own heading. The converter's own handler drops the headings
//! of rows and ignores spans, which shifts the columns.

use std::iter;

use htmd::Element;
use htmd::element_handler::{Context, HandlerResult, Handlers};
use htmd::node::Node;

/// What stands in the places that a cell spans, pointing towards it.
const LEFT: &str = "←";
const ABOVE: &str = "↑";
/// HTML's own limit.
const MAX_COLSPAN: usize = 1000;
/// Rows times columns. Spans let a small page ask for any number.
const MAX_PLACES: usize = 1 << 20;
/// A table with one of these and no heading lays out a page, and holds no data.
const LAYOUT: [&str; 10] = ["table", "pre", "ul", "ol", "h1", "h2", "h3", "h4", "h5", "h6"];

struct Cell {
    text: String,
    is_heading: bool,
    columns: usize,
    rows: usize,
}

type Row = Vec<Cell>;

pub fn convert(handlers: &dyn Handlers, table: &Element) -> Option<HandlerResult> {
    let text = |node: &Node| handlers.walk_children_content(node, Context::BLOCK).trim().to_owned();
    let mut blocks = Vec::from_iter(children(table.node, &["caption"]).iter().map(text));
    let (mut rows, mut has_layout) = (Vec::new(), false);
    for section in children(table.node, &["thead", "tbody", "tfoot"]) {
        has_layout |= section.find(|node| is_one_of(node, &LAYOUT)).is_some();
        let lines = children(&section, &["tr"]);
        for (index, line) in lines.iter().enumerate() {
            let cell = |node: &Node| Cell {
                text: text(node),
                is_heading: is_one_of(node, &["th"]) || is_one_of(&section, &["thead"]),
                columns: span(node, "colspan").clamp(1, MAX_COLSPAN),
                // Zero is the rest of the section, and no cell reaches past that.
                rows: match span(node, "rowspan") {
                    0 => lines.len() - index,
                    count => count.min(lines.len() - index),
                },
            };
            rows.push(Row::from_iter(children(line, &["th", "td"]).iter().map(cell)));
        }
    }
    let is_data = rows.iter().flatten().any(|cell| cell.is_heading)
        || (!has_layout && rows.len() > 1 && rows.iter().any(|row| row.len() > 1));
    match is_data.then(|| write(&rows)).flatten() {
        Some(grid) => blocks.push(grid),
        None => blocks.extend(rows.into_iter().flatten().map(|cell| cell.text)),
    }
    blocks.retain(|block| !block.is_empty());
    Some(format!("\n\n{}\n\n", blocks.join("\n\n")).into())
}

fn write(rows: &[Row]) -> Option<String> {
    let mut grid = place(rows)?;
    let width = grid.first()?.len();
    // Markdown has no table without a row of headings, so it may have to be an empty one.
    if !rows.first()?.iter().all(|cell| cell.is_heading || cell.text.is_empty()) {
        grid.insert(0, vec![None; width]);
    }
    grid.insert(1, vec![Some("-"); width]);
    let mut table = String::new();
    for line in grid {
        for place in line {
            table.extend(["| ", on_one_line(place.unwrap_or_default()).as_str(), " "]);
        }
        table.push_str("|\n");
    }
    Some(table.trim_end().to_owned())
}

/// Each cell where a browser would draw it, in lines of one length. `None` if that is too large.
fn place(rows: &[Row]) -> Option<Vec<Vec<Option<&str>>>> {
    let mut grid: Vec<Vec<Option<&str>>> = vec![Vec::new(); rows.len()];
    let mut width: usize = 0;
    for (top, row) in rows.iter().enumerate() {
        let mut left = 0;
        for cell in row {
            left += grid[top][left..].iter().take_while(|place| place.is_some()).count();
            let right = left + cell.columns;
            if right > MAX_PLACES / rows.len() {
                return None;
            }
            for (down, line) in grid[top..top + cell.rows].iter_mut().enumerate() {
                line.resize(line.len().max(right), None);
                line[left..right].fill(Some(if down == 0 { LEFT } else { ABOVE }));
            }
            grid[top][left] = Some(cell.text.as_str());
            // Pages write `colspan=100` for "all", so the last column is the last that starts a cell.
            (width, left) = (width.max(left + 1), right);
        }
    }
    grid.iter_mut().for_each(|line| line.resize(width, None));
    Some(grid)
}

fn on_one_line(text: &str) -> String {
    let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
    Vec::from_iter(lines).join("<br>").replace('|', "\\|")
}

fn span(cell: &Node, attribute: &str) -> usize {
    cell.attr(attribute).and_then(|count| count.trim().parse().ok()).unwrap_or(1)
}

fn children<'a>(parent: &Node<'a>, tags: &[&str]) -> Vec<Node<'a>> {
    let all = iter::successors(parent.first_child(), |child| child.next_sibling());
    all.filter(|child| is_one_of(child, tags)).collect()
}

fn is_one_of(node: &Node, tags: &[&str]) -> bool {
    node.tag_name().is_some_and(|tag| tags.contains(&tag))
}
