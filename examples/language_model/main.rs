//! Two jobs on a real model: quantising its weights, and sampling its text. To get the model:
//!
//! ```sh
//! hf download distilbert/distilgpt2 config.json model.safetensors tokenizer.json --local-dir distilgpt2
//! ```

mod gpt2;

use std::path::PathBuf;

use anyhow::{Context, anyhow, ensure};
use candle_core::Tensor;
use clap::Parser;
use gpt2::Model;
use indicatif::{ProgressBar, ProgressFinish, ProgressIterator};
use reduce_runtime::candle::view;
use reduce_runtime::ndarray::Axis;
use reduce_runtime::ops::{Norm2, Quantise, Softmax, Sum, TopK};
use reduce_runtime::{ReduceOp, monoid, reduce, reduce_map, reduce_map_with_rows, scan};

/// Prints the error of each matrix in 8 bits, and continues a prompt.
#[derive(Parser)]
struct Options {
    /// The folder of a GPT-2, such as distilbert/distilgpt2.
    folder: PathBuf,
    #[arg(long, default_value = "The fastest way to add up a billion numbers is")]
    prompt: String,
    /// The most tokens to add.
    #[arg(long, default_value_t = 40)]
    tokens: usize,
    #[command(flatten)]
    sampling: Sampling,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

#[derive(Clone, Copy, clap::Args)]
struct Sampling {
    /// The logits are divided by it, and 0 always takes the likeliest token.
    #[arg(long, default_value_t = 0.8)]
    temperature: f32,
    /// Only so many of the likeliest tokens can be drawn.
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..=MOST_K as i64))]
    top_k: u16,
    /// Of those, only the fewest that together have this probability.
    #[arg(long, default_value_t = 0.95)]
    top_p: f32,
}

const MOST_K: usize = 256;
const GROUP_LEN: usize = 32;

/// The input is a weight, its quantised form and its group's scale.
#[monoid(input = (f32, i8, f32))]
struct Loss {
    #[reduce(map = |(weight, quantised, scale)| weight - f32::from(quantised) * scale)]
    error: Norm2<f32>,
    #[reduce(map = |(weight, _, _)| weight)]
    size: Norm2<f32>,
}

/// The norm of what quantising changes, as a share of the norm of the weights.
fn quantisation_error(weights: &Tensor) -> anyhow::Result<f32> {
    let groups = weights.reshape(((), GROUP_LEN))?;
    let groups = view(&groups)?;
    let (quantised, rows) = reduce_map_with_rows::<Quantise<f32>>(&groups, Axis(1))?;
    let loss = reduce::<Loss>((&groups, &quantised, &rows.map(|row| row.scale).insert_axis(Axis(1))));
    Ok(loss.error.finish() / loss.size.finish())
}

/// `draw` is uniform in `0..1`.
fn sample(logits: &Tensor, sampling: Sampling, draw: f32) -> anyhow::Result<u32> {
    let best = Vec::from_iter(reduce::<TopK<f32, MOST_K>>(&view(logits)?).iter().take(sampling.top_k.into()));
    let greatest = best.first().context("there are no logits")?.1;
    let scaled =
        Vec::from_iter(best.iter().map(|(_, logit)| (logit - greatest) / sampling.temperature.max(f32::MIN_POSITIVE)));
    let running = Vec::from_iter(scan::<Sum<f32>>(&reduce_map::<Softmax<f32>>(&scaled, ..)?, ..)?);
    let last = running.iter().position(|&share| share >= sampling.top_p).unwrap_or(running.len() - 1);
    let drawn = running[..last].iter().position(|&share| share > draw * running[last]).unwrap_or(last);
    Ok(best[drawn].0 as u32)
}

fn progress(len: usize) -> ProgressBar {
    ProgressBar::new(len as u64).with_finish(ProgressFinish::AndClear)
}

fn main() -> anyhow::Result<()> {
    let Options { folder, prompt, tokens: count, sampling, seed } = Options::parse();
    ensure!(
        sampling.temperature >= 0.0 && (0.0..=1.0).contains(&sampling.top_p),
        "the temperature is 0 or more, and top-p is from 0 to 1"
    );
    let mut model = Model::load(&folder).with_context(|| format!("cannot load {}", folder.display()))?;
    let tokenizer = tokenizers::Tokenizer::from_file(folder.join("tokenizer.json"))
        .map_err(|error| anyhow!("cannot read tokenizer.json: {error}"))?;
    let mut tokens = tokenizer.encode(prompt, false).map_err(|error| anyhow!(error))?.get_ids().to_vec();
    let (len, most) = (tokens.len().saturating_add(count), model.config.n_positions);
    ensure!(!tokens.is_empty() && len <= most, "the prompt needs a token, and with those to add it has at most {most}");

    let mut matrices = Vec::from_iter(model.weights.iter().filter(|(_, weights)| weights.rank() == 2));
    matrices.sort_by_key(|(name, _)| *name);
    let line = |(name, weights): &(&String, &Tensor)| Ok(format!("{name}: {:.6}", quantisation_error(weights)?));
    println!(
        "{}",
        matrices
            .iter()
            .progress_with(progress(matrices.len()))
            .map(line)
            .collect::<anyhow::Result<Vec<_>>>()?
            .join("\n")
    );

    let mut random = fastrand::Rng::with_seed(seed);
    for at in (0..len - 1).progress_with(progress(len - 1)) {
        let logits = model.step(tokens[at])?;
        if model.seen == tokens.len() {
            match sample(&logits, sampling, random.f32())? {
                token if token == model.config.eos_token_id => break,
                token => tokens.push(token),
            }
        }
    }
    println!("\n{}", tokenizer.decode(&tokens, true).map_err(|error| anyhow!(error))?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use candle_core::Device;

    use super::*;

    #[test]
    fn draws_only_from_the_top_k_and_the_top_p() -> anyhow::Result<()> {
        let logits = Tensor::new(&[0.1_f32, 0.5, 0.15, 0.25], &Device::Cpu)?.log()?;
        let draws = |temperature, top_k, top_p| {
            [0.0, 0.6, 0.7, 0.99].map(|draw| sample(&logits, Sampling { temperature, top_k, top_p }, draw).unwrap())
        };
        assert_eq!(draws(1.0, 4, 1.0), [1, 3, 3, 0]);
        assert_eq!([draws(1.0, 2, 1.0), draws(1.0, 4, 0.7)], [[1, 1, 3, 3]; 2]);
        assert_eq!(draws(0.0, 4, 1.0), [1; 4]);
        Ok(())
    }

    #[test]
    fn the_error_is_what_rounding_loses() -> anyhow::Result<()> {
        let weights = Tensor::new([[127.0_f32, 0.25]; 16].as_flattened(), &Device::Cpu)?;
        assert!((quantisation_error(&weights)? - 0.25 / 127.0).abs() < 1e-8);
        Ok(())
    }
}
