//! The default model, from Hugging Face.

use std::path::PathBuf;

use anyhow::{Context, Result};
use hf_hub::HFClientSync;

const OWNER: &str = "HuggingFaceTB";
const NAME: &str = "SmolLM2-135M-Instruct";

/// The model's folder in Hugging Face's cache. Only what is missing there is fetched.
pub fn download() -> Result<PathBuf> {
    eprintln!("Getting {OWNER}/{NAME} (270 MB, the first time)");
    let repository = HFClientSync::new()?.model(OWNER, NAME);
    let mut path = PathBuf::new();
    for file in ["config.json", "tokenizer.json", "model.safetensors"] {
        path = repository
            .download_file()
            .filename(file)
            .send()
            .with_context(|| format!("cannot download {file}; --model takes a folder instead"))?;
    }
    path.pop();
    Ok(path)
}
