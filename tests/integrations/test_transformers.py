"""The sampler beside transformers' own warpers, and inside `generate`, on distilgpt2."""

import copy

import numpy as np
import pytest

import fastinv as fi

from ..tokens.model import STEPS, law, token_at

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from fastinv.integrations.transformers import SamplingProcessor  # noqa: E402

MODEL = "distilbert/distilgpt2"
PROMPTS = ["The old lighthouse keeper opened the door and", "Yesterday"]
SETTINGS = {"temperature": 0.9, "top_p": 0.95, "repetition_penalty": 1.2}
WARPERS = {
    "temperature": transformers.TemperatureLogitsWarper,
    "top_k": transformers.TopKLogitsWarper,
    "top_p": transformers.TopPLogitsWarper,
    "min_p": transformers.MinPLogitsWarper,
    "typical_p": transformers.TypicalLogitsWarper,
}
CHAINS = [
    {"top_k": 40},
    {"top_p": 0.9},
    {"min_p": 0.05},
    {"typical_p": 0.8},
    {"temperature": 1.5, "top_p": 0.99},
    {"temperature": 0.8, "top_k": 400, "top_p": 0.95, "min_p": 0.002, "typical_p": 0.9},
]


@pytest.fixture(scope="module")
def model():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # many times quicker on a busy machine
    yield transformers.AutoModelForCausalLM.from_pretrained(MODEL).eval()
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def encode():
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    tokenizer.pad_token = tokenizer.eos_token
    return lambda prompts: tokenizer(prompts, return_tensors="pt", padding=True)


@pytest.fixture(scope="module")
def rows(model, encode):
    with torch.no_grad():
        return model(**encode(PROMPTS[:1])).logits[0]


def generate(model, inputs, processor, **options):
    output = model.generate(
        **inputs,
        do_sample=False,
        logits_processor=[processor],
        max_new_tokens=8,
        pad_token_id=model.config.eos_token_id,
        **options,
    )
    return output[:, inputs["input_ids"].shape[1] :].tolist()


@pytest.mark.parametrize("settings", CHAINS)
def test_the_law_is_that_of_the_warpers(rows, settings):
    # Float32 logits near -100 often tie, so part them by less than their spacing.
    logits = rows.double() + 1e-6 * torch.from_numpy(np.random.default_rng(0).random(rows.shape))
    history = torch.cat([rows.topk(3).indices, rows.topk(2).indices], 1)
    scores = transformers.RepetitionPenaltyLogitsProcessor(1.01)(history, logits.clone())
    for name, value in settings.items():
        scores = WARPERS[name](value)(history, scores)
    found = fi.TokenSampler(**settings, repetition_penalty=1.01).probs(logits, history=history)
    np.testing.assert_allclose(found, scores.softmax(1), rtol=1e-11)


@pytest.mark.parametrize("order", STEPS)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_real_rows_with_their_ties_match_the_model(rows, dtype, order):
    logits, u = rows[-2:].to(dtype), np.array([0.31415, 0.92653])
    for settings in CHAINS:
        sampler = fi.TokenSampler(**settings, order=order)
        expected = [law(row, order, **settings) for row in logits.double().numpy()]
        np.testing.assert_allclose(sampler.probs(logits), expected, rtol=1e-11)
        assert sampler(logits, u=u).tolist() == list(map(token_at, expected, u))


def test_generate_emits_the_samplers_tokens(model, encode):
    inputs, sampler = encode(PROMPTS[:1]), fi.TokenSampler(**SETTINGS, seed=1)
    [emitted] = generate(model, inputs, SamplingProcessor(sampler))
    ids = inputs["input_ids"][0].tolist() + emitted
    with torch.no_grad():
        logits = model(torch.tensor([ids])).logits[0]
    positions = range(len(ids) - 8, len(ids))
    assert emitted == [sampler(logits[n - 1], history=ids[:n], position=n) for n in positions]


def test_assisted_decoding_changes_nothing(model, encode):
    inputs, processor = encode(PROMPTS[:1]), SamplingProcessor(fi.TokenSampler(**SETTINGS, seed=2))
    assistant = copy.deepcopy(model)
    assistant.transformer.h[-1].mlp.c_proj.weight.data *= 0.9
    plain = generate(model, inputs, processor)
    assert generate(model, inputs, processor, assistant_model=assistant) == plain
    assert generate(model, inputs, processor, prompt_lookup_num_tokens=3) == plain


def test_a_seeded_request_ignores_its_batch_and_padding(model, encode):
    inputs, sampler = encode(PROMPTS), fi.TokenSampler(**SETTINGS, seed=[3, 4])
    together = generate(model, inputs, SamplingProcessor(sampler, inputs["attention_mask"]))
    for prompt, seed, emitted in zip(PROMPTS, [3, 4], together, strict=True):
        alone = SamplingProcessor(fi.TokenSampler(**SETTINGS, seed=seed))
        assert generate(model, encode([prompt]), alone) == [emitted]


def test_the_result_is_one_hot_and_rows_differ():
    scores = torch.zeros(4, 5000, dtype=torch.bfloat16)
    result = SamplingProcessor(fi.TokenSampler(seed=0))(torch.zeros(4, 2, dtype=int), scores)
    assert result.dtype == scores.dtype
    assert not scores.any()
    assert (result == 0).sum(1).tolist() == result.isfinite().sum(1).tolist() == [1] * 4
    assert len(result.argmax(1).unique()) == 4


def test_placeholder_ids_count_in_the_position_only():
    sampler, scores = fi.TokenSampler(presence_penalty=99, seed=0), torch.zeros(1, 5000)
    banned = sampler(scores[0], position=3)
    result = SamplingProcessor(sampler)(torch.tensor([[5000, banned, -200]]), scores)
    assert result.argmax() == sampler(scores[0], history=[banned], position=3) != banned


def test_an_attention_mask_for_other_prompts_is_refused():
    processor = SamplingProcessor(fi.TokenSampler(), [[1, 1, 1]])
    with pytest.raises(ValueError, match="does not fit"):
        processor(torch.zeros(2, 3, dtype=int), torch.zeros(2, 9))
