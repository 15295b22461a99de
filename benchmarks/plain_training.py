"""Fine-tuning as most people do it: transformers' Trainer in bf16, with batches grouped by length."""

import tempfile
from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments
from transformers.trainer_callback import PrinterCallback

from entail_core.encoder.spec import FineTuneSpec


class PlainTraining:
    """It uses the spec's pairs, loss and schedule, for a model with one output."""

    def __init__(self, spec: FineTuneSpec) -> None:
        self.spec = spec
        self.tokenizer = AutoTokenizer.from_pretrained(spec.checkpoint.folder)
        self.model = AutoModelForSequenceClassification.from_pretrained(spec.checkpoint.folder)

    def run(self, parts_per_step: int) -> None:
        tuning = self.spec.tuning
        sample = self.spec.training

        def loss(outputs: Any, labels: torch.Tensor, num_items_in_batch: object) -> torch.Tensor:
            odds = outputs.logits[:, 0].float() + sample.log_odds_raised
            return torch.nn.functional.binary_cross_entropy_with_logits(odds, labels) / parts_per_step

        rows = [
            {**self.tokenizer(fragment, text, truncation=True), "label": float(entails)}
            for fragment, text, entails in sample.examples
        ]
        with tempfile.TemporaryDirectory() as scratch:
            arguments = TrainingArguments(
                scratch,
                per_device_train_batch_size=tuning.batch_size // parts_per_step,
                gradient_accumulation_steps=parts_per_step,
                num_train_epochs=tuning.epochs,
                learning_rate=tuning.learning_rate,
                warmup_steps=0.1,
                weight_decay=0.01,
                bf16=True,
                use_cpu=not torch.cuda.is_available(),
                train_sampling_strategy="group_by_length",
                save_strategy="no",
                report_to=[],
                disable_tqdm=True,
            )
            trainer = Trainer(
                self.model, arguments, train_dataset=rows, processing_class=self.tokenizer, compute_loss_func=loss
            )
            trainer.remove_callback(PrinterCallback)
            trainer.train()

    @torch.inference_mode()
    def score(self, pairs: Sequence[tuple[str, str]]) -> torch.Tensor:
        self.model.eval()
        with torch.autocast(self.model.device.type, torch.bfloat16):
            inputs = (
                self.tokenizer(*pair, truncation=True, return_tensors="pt").to(self.model.device) for pair in pairs
            )
            return torch.cat([self.model(**encoded).logits[:, 0] for encoded in inputs]).float().cpu()
