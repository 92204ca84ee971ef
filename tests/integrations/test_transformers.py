"""The sampler beside transformers' own warpers, and inside `generate`."""

import copy
import functools
import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import fastinv as fi

from ..tokens.model import STEPS, law, token_at

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from fastinv.integrations.transformers import generate  # noqa: E402

MODEL = "distilbert/distilgpt2"
PROMPTS = ["The old lighthouse keeper opened the door and", "Yesterday"]
SETTINGS = {"temperature": 0.9, "top_p": 0.95, "repetition_penalty": 1.2, "frequency_penalty": 1}
IDS = torch.tensor([[5, 6, 7, 5, 6, 7, 5]])
SCORED = {"output_scores": True, "output_logits": True, "return_dict_in_generate": True}
WARPERS = {
    "temperature": transformers.TemperatureLogitsWarper,
    "top_k": transformers.TopKLogitsWarper,
    "top_p": transformers.TopPLogitsWarper,
    "min_p": transformers.MinPLogitsWarper,
    "typical_p": transformers.TypicalLogitsWarper,
    "epsilon_cutoff": transformers.EpsilonLogitsWarper,
    "eta_cutoff": transformers.EtaLogitsWarper,
}
CHAINS = [
    {"top_k": 40},
    {"top_p": 0.9},
    {"min_p": 0.05},
    {"typical_p": 0.8},
    {"epsilon_cutoff": 3e-4},
    {"top_p": 0.99, "eta_cutoff": 2e-3},
    {"temperature": 1.5, "top_p": 0.99},
    {"temperature": 0.8, "top_k": 400, "top_p": 0.95, "min_p": 0.002, "typical_p": 0.9},
]


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # many times quicker on a busy machine
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def model():
    return transformers.AutoModelForCausalLM.from_pretrained(MODEL).eval()


def tiny_model(vocabulary=64, seed=0):
    torch.manual_seed(seed)
    sizes = {"n_embd": 16, "n_layer": 2, "n_head": 2, "n_positions": 256, "initializer_range": 0.4}
    ids = {"bos_token_id": 1, "eos_token_id": None, "pad_token_id": 0}
    config = transformers.GPT2Config(vocab_size=vocabulary, **sizes, **ids)
    return transformers.GPT2LMHeadModel(config).eval()


@pytest.fixture
def tiny():
    return tiny_model()


def assistant_of(model):
    assistant = copy.deepcopy(model)
    assistant.transformer.h[-1].mlp.c_proj.weight.data *= 0.5
    assistant.generation_config.update(num_assistant_tokens=4, assistant_confidence_threshold=0)
    return assistant


@pytest.fixture(scope="module")
def encode():
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    tokenizer.pad_token = tokenizer.eos_token
    return lambda prompts: tokenizer(prompts, return_tensors="pt", padding=True)


@pytest.fixture(scope="module")
def rows(model, encode):
    with torch.no_grad():
        return model(**encode(PROMPTS[:1])).logits[0]


def new_tokens(model, ids=IDS, count=12, **options):
    return generate(model, ids, max_new_tokens=count, **options)[:, ids.shape[1] :].tolist()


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


def test_bans_and_min_keep_are_those_of_transformers():
    rng, words = np.random.default_rng(0), [[3], [1, 2], [0, 0, 1]]
    sampler = fi.TokenSampler(
        top_p=0.3,
        min_keep=9,
        bad_words=words,
        no_repeat_ngram_size=3,
        min_tokens=4,
        stop_tokens=[4, 5],
    )
    processors = transformers.LogitsProcessorList(
        [
            transformers.NoBadWordsLogitsProcessor(words),
            transformers.NoRepeatNGramLogitsProcessor(3),
            transformers.MinNewTokensLengthLogitsProcessor(6, 4, [4, 5]),
            transformers.TopPLogitsWarper(0.3, min_tokens_to_keep=9),
        ]
    )
    for length in range(6, 16):
        ids, logits = rng.integers(3, size=(20, length)), rng.normal(size=(20, 16))
        expected = processors(torch.tensor(ids), torch.tensor(logits)).softmax(1)
        found = sampler.probs(logits, prompt=ids[:, :6], history=ids[:, 6:])
        np.testing.assert_allclose(found, expected, rtol=1e-11)


@pytest.mark.parametrize("settings", [SETTINGS, {"mirostat_tau": 2}, {"xtc_probability": 0.5}])
def test_generate_emits_the_tokens_of_a_request_and_its_scores(tiny, settings):
    sampler = fi.TokenSampler(**settings)
    output = generate(tiny, IDS, sampler=sampler, seed=1, max_new_tokens=12, **SCORED)
    request = sampler.request(IDS[0], seed=1)
    expected = [request.sample_with_logprobs(row[0]).logprob for row in output.logits]
    assert [request.tokens] == output.sequences[:, 7:].tolist()
    assert [request.tokens] == new_tokens(tiny, sampler=sampler, seed=1)
    found = tiny.compute_transition_scores(output.sequences, output.scores)
    np.testing.assert_allclose(found[0], expected, atol=1e-5)


def test_the_frequency_penalty_spares_the_prompt(tiny):
    sampler = fi.TokenSampler(frequency_penalty=5, presence_penalty=5)
    output = generate(tiny, IDS, sampler=sampler, max_new_tokens=1, **SCORED)
    np.testing.assert_allclose(output.scores[0], output.logits[0].log_softmax(1), atol=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"top_p": 0.8, "repetition_penalty": 1.3, "suppress_tokens": [3, 4]},
        {"top_h": 0.5, "renormalize_logits": True},
        {"watermarking_config": transformers.WatermarkingConfig()},
    ],
)
def test_with_no_sampler_the_scores_are_those_of_transformers(tiny, options):
    tiny.generation_config.update(do_sample=True, temperature=0.7, top_k=9)
    ours = generate(tiny, IDS, max_new_tokens=3, **SCORED, **options)
    for step, scores in enumerate(ours.scores):
        ids = ours.sequences[:, : 7 + step]
        theirs = tiny.generate(ids, max_new_tokens=1, **SCORED, **options).scores[0]
        np.testing.assert_allclose(scores, theirs, atol=1e-4)
        assert scores[0, ours.sequences[0, 7 + step]].isfinite()


def test_a_config_that_does_not_sample_is_followed(tiny):
    assert new_tokens(tiny) == tiny.generate(IDS, max_new_tokens=12)[:, 7:].tolist()
    assert new_tokens(tiny) == new_tokens(tiny, sampler=fi.TokenSampler(0))


def test_the_watermark_is_detected(tiny):
    config = transformers.WatermarkingConfig(bias=5)
    detector = transformers.WatermarkDetector(tiny.config, "cpu", config)
    for mark, least, most in [(config, 10, 99), (None, -4, 4)]:
        text = new_tokens(
            tiny, count=99, sampler=fi.TokenSampler(2), seed=0, watermarking_config=mark
        )
        assert least < detector(torch.tensor(text), return_dict=True).z_score[0] < most


@pytest.mark.parametrize("sampler", [None, fi.TokenSampler(), fi.TokenSampler([1.5], seed=0)])
def test_each_call_gives_a_new_text_unless_it_is_seeded(tiny, sampler):
    text = functools.partial(new_tokens, tiny, sampler=sampler, do_sample=True)
    assert text() != text()
    assert text(seed=1) == text(seed=1) != text(seed=2)


def test_with_no_sampler_and_no_seed_the_seed_of_torch_counts():
    assert new_tokens(tiny_model(), do_sample=True) == new_tokens(tiny_model(), do_sample=True)


def test_a_seeded_row_ignores_its_batch_and_padding(tiny):
    sampler, ids = fi.TokenSampler(**SETTINGS), torch.tensor([IDS[0].tolist(), [0] * 5 + [9, 8]])
    alone = [
        new_tokens(tiny, row[row > 0][None], sampler=sampler, seed=seed)[0]
        for row, seed in zip(ids, [3, 4], strict=True)
    ]
    batch = functools.partial(new_tokens, tiny, ids, attention_mask=ids > 0)
    assert batch(sampler=sampler, seed=[3, 4]) == alone
    assert batch(sampler=fi.TokenSampler(**SETTINGS, seed=[3, 4])) == alone
    copies = batch(sampler=sampler, seed=[3, 4], num_return_sequences=3)
    assert copies[::3] == alone
    assert len(set(map(tuple, copies))) == 6


def test_streaming_stopping_and_embeddings(tiny):
    class Streamer(list):
        def put(self, ids):
            self.extend(ids.flatten().tolist())

        def end(self):
            self.append("end")

    options = {"sampler": fi.TokenSampler(), "seed": 0}
    [text], streamer = new_tokens(tiny, **options), Streamer()
    [short] = new_tokens(tiny, **options, eos_token_id=text[4], streamer=streamer)
    assert short == text[: text.index(text[4]) + 1]
    assert streamer == [*IDS[0].tolist(), *short, "end"]
    embeddings = tiny.transformer.wte(IDS)
    assert generate(tiny, inputs_embeds=embeddings, max_new_tokens=12, **options).tolist() == [text]


def test_an_encoder_and_a_decoder():
    sizes = {"d_model": 8, "d_ff": 8, "d_kv": 4, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(
        vocab_size=64, decoder_start_token_id=0, eos_token_id=None, **sizes
    )
    model, sampler = (
        transformers.T5ForConditionalGeneration(config).eval(),
        fi.TokenSampler(**SETTINGS),
    )
    output = generate(model, IDS, sampler=sampler, seed=0, max_new_tokens=6, **SCORED)
    request = sampler.request([0], seed=0)
    assert [request(row[0]) for row in output.logits] == output.sequences[0, 1:].tolist()


def test_drafts_from_the_prompt_leave_the_text_as_it_is(tiny):
    options = {"count": 40, "sampler": fi.TokenSampler(0.4, repetition_penalty=0.7), "seed": 2}
    assert new_tokens(tiny, **options, prompt_lookup_num_tokens=3) == new_tokens(tiny, **options)


def test_an_assistant_leaves_the_law_and_the_scores(tiny):
    assistant, sampler = tiny_model(seed=1), fi.TokenSampler(2, top_k=20, presence_penalty=1)
    assistant.generation_config.update(num_assistant_tokens=2, assistant_confidence_threshold=0)
    options = {"sampler": sampler, "assistant_model": assistant, "max_new_tokens": 240, **SCORED}
    output = generate(tiny, IDS, seed=0, **options)
    request, rng, places = sampler.request(IDS[0]), np.random.default_rng(0), []
    for logits, scores, token in zip(
        output.logits, output.scores, output.sequences[0, 7:], strict=True
    ):
        p = request.probs(logits[0])
        np.testing.assert_allclose(scores[0].exp(), p, atol=1e-5)
        assert p[token] > 0
        places.append(p[p > p[token]].sum() + rng.random() * p[token])
        request.extend([int(token)])
    assert stats.kstest(places, "uniform").pvalue > 1e-3


def test_an_assistant_saves_as_many_passes_as_in_transformers(tiny):
    passes, options = [], {"assistant_model": assistant_of(tiny), "do_sample": True}
    tiny.transformer.register_forward_hook(lambda *_: passes.append(1))
    text = new_tokens(tiny, count=200, seed=0, **options)
    ours = len(passes)
    tiny.generate(IDS, max_new_tokens=200, **options)
    assert ours < 1.25 * (len(passes) - ours) < 150
    assert new_tokens(tiny, count=9, seed=0, **options)[0][:5] == text[0][:5]


def test_an_assistant_with_another_tokenizer(tiny):
    def tokenizer(letters):
        vocabulary = {letter: i for i, letter in enumerate(letters)}
        return transformers.GPT2Tokenizer(
            vocabulary, [], unk_token=None, bos_token=None, eos_token=None
        )

    letters = [chr(code) for code in range(48, 112)]
    options = {
        "tokenizer": tokenizer(letters),
        "assistant_tokenizer": tokenizer([*letters[::-1], "~"]),
    }
    sampler = fi.TokenSampler(bad_words=[[token] for token in range(32)], top_k=20)
    options |= {"assistant_model": tiny_model(65), "sampler": sampler, "seed": 0}
    [text] = new_tokens(tiny, **options)
    assert (len(text), min(text) >= 32) == (12, True)
    assert new_tokens(tiny, **options) == [text]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_beams": 2}, "under num_beams"),
        ({"temperature": 0.5}, "a sampler or temperature"),
        ({"do_sample": False}, "a sampler or do_sample=False"),
        ({"custom_generate": print}, "under custom_generate"),
        ({"seed": [1, 2]}, "seed is given for 2 rows"),
        ({"watermarking_config": transformers.WatermarkingConfig()}, "mirostat cannot act"),
    ],
)
def test_what_cannot_be_honoured_is_refused(tiny, options, message):
    with pytest.raises(ValueError, match=message):
        new_tokens(tiny, sampler=fi.TokenSampler(mirostat_tau=3), **options)


def test_a_model_that_leaves_the_loop_to_an_inner_one_is_refused():
    sizes = dict.fromkeys(["hidden_size", "intermediate_size", "num_attention_heads"], 2)
    sizes |= {"num_hidden_layers": 1}
    config = transformers.BlipConfig(text_config=sizes, vision_config=sizes)
    model = transformers.BlipForConditionalGeneration(config)
    with pytest.raises(ValueError, match="loop of its own"):
        generate(model, torch.zeros(1, 3, 384, 384), sampler=fi.TokenSampler(0))


def test_a_pipeline(model, encode):
    sampler, twin = fi.TokenSampler(**SETTINGS), copy.copy(model)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    pipe = transformers.pipeline(
        "text-generation", twin, tokenizer=tokenizer, device="cpu", temperature=None
    )
    twin.generate = functools.partial(generate, twin, sampler=sampler, seed=0)
    [found] = pipe(PROMPTS[0], max_new_tokens=4, return_tensors=True)
    expected = generate(model, **encode(PROMPTS[:1]), sampler=sampler, seed=0, max_new_tokens=4)
    assert [found["generated_token_ids"]] == expected.tolist()
    with pytest.raises(ValueError, match=r"a sampler or temperature.*temperature=None"):
        pipe(PROMPTS[0], max_new_tokens=4, temperature=0.7)  # also the pipeline's default


def test_the_example_of_continuous_batching():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/continuous_batching.py"))
    jobs = {job.name: job for job in example["main"]()}
    assert "Paris" in jobs["greedy"].text
    assert set(json.loads(jobs["json"].text)) == {"name", "age"}
    assert len({job.last_step for job in jobs.values()}) > 2
    assert max(job.first_step for job in jobs.values()) > min(
        job.last_step for job in jobs.values()
    )
