import pytest
import torch

from hemelake.train import PocketCNN
from tests.plain_cnn import plain_cnn


def twins(edge, channels, outputs=3):
    torch.manual_seed(edge)
    plain, fast = plain_cnn(edge, channels, outputs), PocketCNN(edge, channels, outputs)
    for norm in (plain[2], plain[5]):
        with torch.no_grad():
            norm.weight.normal_()  # half of the scales are negative
            norm.bias.normal_()
            norm.running_mean.normal_(std=0.1)
            norm.running_var.uniform_(0.5, 2)
    fast.load_state_dict(dict(zip(fast.state_dict(), plain.state_dict().values(), strict=True)))
    return plain, fast


def assert_same_step(plain, fast, grids, is_training, tolerance, gradient_tolerance):
    outputs = []
    for network in (plain, fast):
        network.train(is_training)
        torch.manual_seed(0)  # the same dropout
        output = network(grids.to(next(network.parameters()).dtype))
        (output * torch.arange(output.numel()).reshape(output.shape).cos()).sum().backward()
        outputs.append(output.double())
    torch.testing.assert_close(*outputs, atol=tolerance, rtol=tolerance)
    for expected, found in zip(plain.buffers(), fast.buffers(), strict=True):
        torch.testing.assert_close(
            found.double(), expected.double(), atol=tolerance, rtol=tolerance
        )
    # A bias in front of a batch norm has no gradient, so its error is measured against the others'.
    floor = 1e-3 * max(parameter.grad.norm() for parameter in plain.parameters())
    for expected, (name, found) in zip(plain.parameters(), fast.named_parameters(), strict=True):
        error = (found.grad - expected.grad).norm() / max(expected.grad.norm(), floor)
        assert error < gradient_tolerance, name


@pytest.mark.parametrize("is_training", [True, False])
@pytest.mark.parametrize(("edge", "channels"), [(2, 4), (5, 1), (17, 4), (20, 1), (20, 4), (24, 4)])
def test_float32_equals_the_plain_stack(edge, channels, is_training):
    plain, fast = twins(edge, channels)
    grids = torch.rand(3 if edge > 5 else 5, channels, edge, edge, edge) < (
        0.03 if edge > 5 else 0.3
    )
    # In float32 the plain stack's own gradients are up to 0.7% off, so the reference is float64.
    assert_same_step(plain.double(), fast, grids, is_training, 1e-4, 2e-3 if edge > 5 else 1e-4)


@pytest.mark.parametrize("is_training", [True, False])
@pytest.mark.parametrize(("edge", "channels"), [(5, 4), (6, 1)])
def test_the_dense_form_is_exact_in_float64(edge, channels, is_training):
    plain, fast = twins(edge, channels)
    grids = torch.rand(4, channels, edge, edge, edge) < 0.2
    assert_same_step(plain.double(), fast.double(), grids, is_training, 1e-10, 1e-9)


def test_empty_and_full_grids():
    plain, fast = twins(6, 4)
    grids = torch.stack(
        [torch.zeros(4, 6, 6, 6), torch.ones(4, 6, 6, 6), torch.rand(4, 6, 6, 6).round()]
    )
    assert_same_step(plain, fast, grids, True, 1e-4, 1e-3)


def test_a_grid_of_the_wrong_size_is_refused():
    with pytest.raises(ValueError, match="expected grids of shape"):
        PocketCNN(5, 4, 1)(torch.zeros(2, 4, 6, 6, 6))
