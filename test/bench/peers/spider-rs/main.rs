// spider at its fastest: plain HTTP without its default features (disk, throttling, cookies, load
// balancing), mimalloc and link-time optimization. It finds links while a page streams in but gives
// no text, so each fetch task takes that in a second lol_html pass, which builds no tree.
// Usage: peer URL FILE CONCURRENCY
use std::fs::File;
use std::io::{BufWriter, Write};
use std::sync::{Arc, Mutex};

use html_escape::decode_html_entities;
use lol_html::{HtmlRewriter, Settings, text};
use spider::{page::Page, tokio, website::Website};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn line_of(page: &Page) -> Vec<u8> {
    let (mut title, mut text) = (String::new(), String::new());
    let settings = Settings {
        element_content_handlers: vec![
            text!("head > title", |chunk| Ok(title.push_str(chunk.as_str()))),
            text!("body", |chunk| Ok(text.push_str(chunk.as_str()))),
        ],
        ..Settings::new()
    };
    let mut parser = HtmlRewriter::new(settings, |_: &[u8]| {});
    parser.write(page.get_html_bytes_u8()).unwrap();
    parser.end().unwrap();
    let record = serde_json::json!({
        "id": page.get_url(),
        "title": decode_html_entities(&title),
        "text": decode_html_entities(&text),
    });
    let mut line = serde_json::to_vec(&record).unwrap();
    line.push(b'\n');
    line
}

#[tokio::main(crate = "spider::tokio")]
async fn main() {
    let args: Vec<String> = std::env::args().collect();
    let [_, start, out, concurrency] = &args[..] else {
        panic!("usage: peer URL FILE CONCURRENCY");
    };
    let scope = start[..=start.rfind('/').unwrap()].replace('.', r"\.");
    let file = BufWriter::with_capacity(1 << 16, File::create(out).unwrap());
    let file = Arc::new(Mutex::new(file));
    let writer = file.clone();

    let mut site = Website::new(start);
    site.with_concurrency_limit(Some(concurrency.parse().unwrap()))
        .with_respect_robots_txt(false)
        .with_depth(0)
        .with_whitelist_url(Some(vec![format!(r"^{scope}[^?]*\.html$").into()]))
        // A subscription would drop pages whenever its reader fell behind.
        .with_on_should_crawl_callback_closure(Some(move |page: &Page| {
            let is_found = page.status_code.is_success();
            if is_found {
                let line = line_of(page);
                writer.lock().unwrap().write_all(&line).unwrap();
            }
            is_found
        }));
    site.crawl_raw().await;
    file.lock().unwrap().flush().unwrap();
}
