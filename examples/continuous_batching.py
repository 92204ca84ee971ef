"""A small server loop: requests with different settings join and leave one running batch.

One of them writes JSON under a grammar. It needs torch, transformers and a 270 MB download.
"""

import functools
import itertools
import string
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

import fastinv as fi

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SLOTS = 3


class Grammar:
    """Allows {"name": "<letters>", "age": <number>}. llguidance and xgrammar serve any schema."""

    def __init__(self, tokenizer: Any) -> None:
        # Each place is the characters that may stand there, and whether it may be skipped.
        self.places = [(letter, False) for letter in '{"name": "']
        self.places += [(string.ascii_letters, i > 0) for i in range(10)]
        self.places += [(letter, False) for letter in '", "age": ']
        self.places += [("123456789", False), (string.digits, True), ("}", False)]
        self.pieces = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
        self.place, self.end = 0, tokenizer.eos_token_id

    def after(self, place: int, piece: str) -> int | None:
        for letter in piece:
            while place < len(self.places) and letter not in self.places[place][0]:
                if not self.places[place][1]:
                    return None
                place += 1
            place += 1
        return place if piece and place <= len(self.places) else None

    def allowed(self) -> list[int]:
        fits = functools.partial(self.after, self.place)
        return [token for token, piece in enumerate(self.pieces) if fits(piece)] or [self.end]

    def accept(self, token: int) -> None:
        self.place = self.after(self.place, self.pieces[token]) or self.place


@dataclass(eq=False)
class Job:
    name: str
    request: fi.TokenRequest
    max_tokens: int
    grammar: Grammar | None = None
    fed: int = 0  # tokens that the model has seen
    logprob: float = 0
    text: str = ""
    first_step: int = 0
    last_step: int = 0


class Batch:
    """Runs the model on all jobs at once, in one row where each attends to its own tokens."""

    def __init__(self) -> None:
        self.model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
        self.cache, self.owners = DynamicCache(), []  # a real server would also free the cache

    @torch.no_grad()
    def next_logits(self, jobs: list[Job]) -> torch.Tensor:
        ids, positions, ends = [], [], []
        for job in jobs:
            text = job.request.prompt + job.request.tokens
            ids += text[job.fed :]
            positions += range(job.fed, len(text))
            self.owners += [id(job)] * (len(text) - job.fed)
            ends.append(len(ids) - 1)
            job.fed = len(text)
        owners = torch.tensor(self.owners)
        attends = (owners[-len(ids) :, None] == owners).tril(len(owners) - len(ids))
        output = self.model(
            torch.tensor([ids]),
            attends[None, None],
            torch.tensor([positions]),
            self.cache,
            logits_to_keep=torch.tensor(ends),
        )
        return output.logits[0]


def serve(jobs: list[Job], tokenizer: Any) -> None:
    batch, waiting, running = Batch(), list(jobs), []
    for step in itertools.count():
        if waiting and len(running) < SLOTS:  # one arrives at each step
            running.append(waiting.pop(0))
            running[-1].first_step = step
        if not running:
            return
        drawn = fi.sample_tokens(
            [job.request for job in running],
            batch.next_logits(running),
            allowed=[job.grammar and job.grammar.allowed() for job in running],
            raw=True,
        )
        for job, token, logprob in zip(list(running), drawn.token, drawn.logprob, strict=True):
            job.logprob += logprob
            if job.grammar:
                job.grammar.accept(token)
            if token == tokenizer.eos_token_id or len(job.request.tokens) == job.max_tokens:
                job.text = tokenizer.decode(job.request.tokens, skip_special_tokens=True)
                job.last_step = step
                running.remove(job)


def main() -> list[Job]:
    tokenizer = AutoTokenizer.from_pretrained(MODEL)

    def ask(question: str, **settings: Any) -> fi.TokenRequest:
        chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": question}]
        prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
        return fi.TokenSampler(**settings).request(prompt, seed=0)

    jobs = [
        Job("json", ask("Invent a person, as JSON.", top_p=0.9), 40, Grammar(tokenizer)),
        Job("greedy", ask("What is the capital of France?", temperature=0), 10),
        Job("story", ask("Begin a story.", min_p=0.1, xtc_probability=0.5, dry_multiplier=0.8), 14),
        Job("mirostat", ask("Describe the sea.", mirostat_tau=3, frequency_penalty=0.5), 8),
    ]
    serve(jobs, tokenizer)
    for job in jobs:
        steps = f"steps {job.first_step} to {job.last_step}"
        print(f"{job.name}, {steps}, probability {np.exp(job.logprob):.1g}: {job.text}")
    return jobs


if __name__ == "__main__":
    main()
