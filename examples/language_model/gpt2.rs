//! GPT-2's forward pass. candle multiplies the matrices, and this library does the norms and the softmax.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Context;
use candle_core::{DType, Device, Tensor};
use reduce_runtime::candle::{tensor, view};
use reduce_runtime::ndarray::Axis;
use reduce_runtime::ops::{LayerNorm, Softmax};
use reduce_runtime::{reduce_map, splat};

#[derive(serde::Deserialize)]
pub struct Config {
    n_layer: usize,
    n_head: usize,
    pub n_positions: usize,
    layer_norm_epsilon: f32,
    pub eos_token_id: u32,
}

pub struct Model {
    pub config: Config,
    pub weights: HashMap<String, Tensor>,
    /// The keys and the values of each layer, for the tokens so far.
    cache: HashMap<usize, [Tensor; 2]>,
    pub seen: usize,
}

impl Model {
    pub fn load(folder: &Path) -> anyhow::Result<Self> {
        let config = std::fs::read(folder.join("config.json")).context("cannot read config.json")?;
        let config = serde_json::from_slice(&config).context("config.json is not that of a GPT-2")?;
        let stored = candle_core::safetensors::load(folder.join("model.safetensors"), &Device::Cpu)
            .context("cannot read model.safetensors")?;
        // Checkpoints also store the causal mask, as `attn.bias`.
        let weights = stored.into_iter().filter(|(name, _)| !name.ends_with(".attn.bias")).map(|(name, weight)| {
            Ok((name.trim_start_matches("transformer.").to_owned(), weight.to_dtype(DType::F32)?))
        });
        Ok(Self { config, weights: weights.collect::<anyhow::Result<_>>()?, cache: HashMap::new(), seen: 0 })
    }

    fn weight(&self, layer: &str, part: &str) -> anyhow::Result<&Tensor> {
        self.weights.get(&format!("{layer}.{part}")).with_context(|| format!("the model has no {layer}.{part}"))
    }

    fn linear(&self, x: &Tensor, layer: &str) -> anyhow::Result<Tensor> {
        Ok(x.matmul(self.weight(layer, "weight")?)?.broadcast_add(self.weight(layer, "bias")?)?)
    }

    fn norm(&self, x: &Tensor, layer: &str) -> anyhow::Result<Tensor> {
        let (weight, bias) = (view(self.weight(layer, "weight")?)?, view(self.weight(layer, "bias")?)?);
        let input = (&view(x)?, &weight, &bias, splat(self.config.layer_norm_epsilon));
        Ok(tensor(reduce_map::<LayerNorm<f32>>(input, Axis(1))?)?)
    }

    /// One token attends to itself and to all before it, so it needs no mask.
    fn attend(&mut self, x: &Tensor, layer: usize) -> anyhow::Result<Tensor> {
        let parts = self.linear(x, &format!("h.{layer}.attn.c_attn"))?.reshape((3, self.config.n_head, 1, ()))?;
        let (query, mut keys, mut values) = (parts.get(0)?, parts.get(1)?, parts.get(2)?);
        if let Some([earlier_keys, earlier_values]) = self.cache.get(&layer) {
            (keys, values) = (Tensor::cat(&[earlier_keys, &keys], 1)?, Tensor::cat(&[earlier_values, &values], 1)?);
        }
        let scores = (query.matmul(&keys.t()?)? / (query.dim(2)? as f64).sqrt())?;
        let mixed = tensor(reduce_map::<Softmax<f32>>(&view(&scores)?, Axis(2))?)?.matmul(&values)?;
        self.cache.insert(layer, [keys, values]);
        self.linear(&mixed.reshape((1, ()))?, &format!("h.{layer}.attn.c_proj"))
    }

    /// Reads one more token, and returns the logits of the next.
    pub fn step(&mut self, token: u32) -> anyhow::Result<Tensor> {
        let mut x = (self.weight("wte", "weight")?.get(token as usize)?
            + self.weight("wpe", "weight")?.get(self.seen)?)?
        .unsqueeze(0)?;
        for layer in 0..self.config.n_layer {
            let name = |part: &str| format!("h.{layer}.{part}");
            x = (self.attend(&self.norm(&x, &name("ln_1"))?, layer)? + x)?;
            let hidden = self.linear(&self.norm(&x, &name("ln_2"))?, &name("mlp.c_fc"))?.gelu()?;
            x = (self.linear(&hidden, &name("mlp.c_proj"))? + x)?;
        }
        self.seen += 1;
        Ok(self.norm(&x, "ln_f")?.matmul(&self.weight("wte", "weight")?.t()?)?.squeeze(0)?)
    }
}
