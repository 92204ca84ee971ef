"""Tensors as the token sampler's input."""

import numpy as np
import pytest

import fastinv as fi

from .model import language_like, law

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.kernels

LOGITS = torch.tensor(np.array([language_like(np.random.default_rng(i), 5001) for i in range(3)]))
DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32, torch.float64])
def test_tensors_of_any_layout_match_the_model(dtype, device):
    settings = {"top_k": 300, "top_p": 0.95, "repetition_penalty": 1.25}
    clean = LOGITS.to(device, dtype)
    history, mask = torch.tensor([[0, 1, 1]] * 3, device=device), torch.arange(5001) % 7 != 2
    expected = [
        law(row, **settings, history=[0, 1, 1], mask=mask.numpy())
        for row in clean.double().tolist()
    ]
    last_step = torch.stack([-clean, clean], 1)[:, -1]
    for logits in (clean, clean.T.contiguous().T, last_step, clean.clone().requires_grad_()):
        found = fi.TokenSampler(**settings).probs(logits, history=history, mask=mask.to(device))
        np.testing.assert_allclose(found, expected, rtol=1e-11)
        assert torch.equal(logits, LOGITS.to(device, dtype))


@pytest.mark.parametrize("device", DEVICES)
def test_a_list_of_tensors_is_a_batch(device):
    logits, sampler = LOGITS.to(device, torch.bfloat16).requires_grad_(), fi.TokenSampler()
    np.testing.assert_array_equal(sampler.probs(list(logits)), sampler.probs(logits))


def test_tensors_as_settings():
    def draw(convert):
        sampler = fi.TokenSampler(convert([0.5, 1, 2]), convert(40), seed=convert([4, 5, 6]))
        return sampler(LOGITS, position=convert([3, 2, 1])).tolist()

    assert draw(torch.tensor) == draw(np.array)


def test_nan_in_bfloat16_is_refused():
    logits = LOGITS.bfloat16()
    logits[2, 77] = torch.nan
    with pytest.raises(ValueError, match="token 77 in row 2 is nan"):
        fi.TokenSampler()(logits)


def test_speculative_accept_takes_tensors():
    target, draft = LOGITS.softmax(1).bfloat16(), LOGITS[1:].softmax(1)
    found = fi.speculative_accept(target, draft, torch.tensor([0, 1]), 0)
    expected = fi.speculative_accept(target.float().numpy(), draft.numpy(), [0, 1], 0)
    np.testing.assert_array_equal(found, expected)
