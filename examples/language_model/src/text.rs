//! Text to tokens and back.

use std::path::Path;

use anyhow::{Context, Error, Result};
use tokenizers::Tokenizer;

pub struct Text(Tokenizer);

impl Text {
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join("tokenizer.json");
        let mut tokenizer = Tokenizer::from_file(&path)
            .map_err(Error::from_boxed)
            .with_context(|| format!("cannot read {}", path.display()))?;
        // The file may ask for either, and the prompt would then silently change its length.
        tokenizer.with_padding(None);
        tokenizer.with_truncation(None).map_err(Error::from_boxed)?;
        Ok(Self(tokenizer))
    }

    /// A model that knows ChatML gets the prompt as a user's turn. Any other continues it.
    pub fn encode(&self, prompt: &str) -> Result<Vec<u32>> {
        let input = match self.0.token_to_id("<|im_start|>") {
            Some(_) => &format!("<|im_start|>user\n{prompt}<|im_end|>\n<|im_start|>assistant\n"),
            None => prompt,
        };
        let encoding = self.0.encode(input, true).map_err(Error::from_boxed)?;
        Ok(encoding.get_ids().to_vec())
    }

    pub fn decode(&self, tokens: &[u32]) -> Result<String> {
        self.0.decode(tokens, true).map_err(Error::from_boxed)
    }
}
