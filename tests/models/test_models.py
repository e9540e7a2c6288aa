import numpy as np
import pytest
import torch
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression

from mocapstyle import Library, MocapError
from mocapstyle.demo.generate import make_take
from mocapstyle.features.summaries import hand_made, stack_summaries
from mocapstyle.models.cpu import CpuEncoder
from mocapstyle.models.embed import Embedder
from mocapstyle.models.gpu import GpuEncoder, GpuSpanEncoder
from mocapstyle.models.lstm import arrays_to_lstm
from mocapstyle.models.meaning import shipped_meaning
from mocapstyle.models.model import SHIPPED, read_model
from mocapstyle.motion.vectors import dot, unit
from mocapstyle.tagging.stock import lstm_inputs, shipped_stock
from mocapstyle.training.gait import PENALTY, LstmRecipe, deep_features, fit_forest, fit_lstm
from tests.takes import character, names


@pytest.fixture(scope="module")
def draft():
    return Embedder(read_model()).draft(character(make_take("run", seconds=6)).motion)


def test_the_shipped_encoder_is_a_resnet_50_under_30_mb():
    resnet = GpuEncoder(read_model(), "cpu").network.resnet
    assert [len(stage) for stage in (resnet.layer1, resnet.layer2, resnet.layer3, resnet.layer4)] == [3, 4, 6, 3]
    assert SHIPPED.stat().st_size < 30e6


def test_each_motion_tower_of_the_meaning_encoder_is_a_resnet_50():
    towers = GpuSpanEncoder(shipped_meaning(), "cpu").network.towers
    assert {tuple(map(len, tower.stages)) for tower in towers} == {(3, 4, 6, 3)}


def test_both_runtimes_agree_on_the_meaning(draft):
    images = draft.pictures.spans
    in_torch = GpuSpanEncoder(shipped_meaning(), "cpu").run(images)
    assert in_torch == pytest.approx(shipped_meaning().embed_spans(images), abs=1e-4)


def test_both_runtimes_agree(draft):
    exact, quick = (
        encoder.run(draft.pictures.image, draft.pictures.columns)
        for encoder in (GpuEncoder(read_model(), "cpu"), CpuEncoder(read_model()))
    )
    assert dot(unit(exact), unit(quick)).min() > 0.99


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory (MPS allocated: 9 GB)")]
)
def test_running_out_of_gpu_memory_halves_the_batch(draft, error):
    encoder = GpuEncoder(read_model(), "cpu")
    expected = encoder.run(draft.pictures.image, draft.pictures.columns)
    room = [3]

    def allocate(module, inputs):
        if len(inputs[0]) > room[0]:
            raise error

    encoder.network.register_forward_pre_hook(allocate)
    assert encoder.run(draft.pictures.image, draft.pictures.columns) == pytest.approx(expected, abs=1e-3)
    assert encoder.batch == 2
    room[0] = 0
    with pytest.raises(MocapError, match="--device cpu"):
        encoder.run(draft.pictures.image, draft.pictures.columns)


@pytest.mark.parametrize("owner", [torch.nn.Module, torch.Tensor], ids=["the network", "the images"])
def test_a_gpu_with_no_room_for_an_upload_gives_a_clear_error(draft, monkeypatch, owner):
    def refuse(*arguments, **options):
        raise torch.OutOfMemoryError

    monkeypatch.setattr("mocapstyle.models.gpu.load_network", lambda model: torch.nn.Flatten())
    monkeypatch.setattr(owner, "to", refuse)
    with pytest.raises(MocapError, match="--device cpu"):
        GpuEncoder(read_model(), "cpu").run(draft.pictures.image, draft.pictures.columns)


def test_mps_meets_only_a_few_shapes_of_batch(draft, monkeypatch):
    encoder = GpuSpanEncoder(shipped_meaning(), "cpu")
    images = np.resize(draft.pictures.spans, (11, *draft.pictures.spans.shape[1:]))
    expected = encoder.run(images)
    sizes = []
    encoder.network.register_forward_pre_hook(lambda module, inputs: sizes.append(len(inputs[0])))
    monkeypatch.setattr(encoder, "device", torch.device("mps"))
    monkeypatch.setattr(encoder, "_send", torch.from_numpy)
    assert encoder.run(images) == pytest.approx(expected, abs=1e-4)
    assert sizes == [8, 2, 1]


def test_on_macos_torch_runs_in_another_process(draft, monkeypatch):
    from mocapstyle.models import embed, gpu

    embedder = Embedder(read_model())
    ((_, (expected,)),) = embedder.stream([(None, [draft])])
    monkeypatch.setattr(embed, "TORCH_APART", True)
    monkeypatch.setattr(gpu, "encoders_for", None)  # so it cannot run in this one
    ((_, (vectors,)),) = embedder.stream([(None, [draft])], "cpu:0")
    assert vectors.summaries["motion"] == pytest.approx(expected.summaries["motion"], abs=0.06)
    assert vectors.spans.vectors == pytest.approx(expected.spans.vectors, abs=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_cuda_and_the_cpu_rank_alike(demo, indexed, tmp_path):
    library = Library(tmp_path / "cuda", device="cuda")
    library.index(demo)
    for query in sorted(demo.glob("*.bvh"))[::9]:
        assert names(library.search(like=query, k=2)) == names(indexed.search(like=query, k=2))


def test_the_shipped_lstm_gives_the_same_in_torch_and_in_onnx_runtime():
    walks = [character(make_take("walk", style)).motion for style in ("sad", "angry", "proud")]
    summaries = stack_summaries([hand_made(walk) for walk in walks])
    expected = deep_features(arrays_to_lstm(shipped_stock().lstm), lstm_inputs(summaries))
    assert np.ptp(expected, axis=0).max() > 0.1
    assert shipped_stock().features(summaries)[:, -32:] == pytest.approx(expected, abs=1e-5)


def test_an_lstm_learns_which_way_time_runs():
    random = np.random.default_rng(0)
    truth = np.arange(80) % 2
    ramps = np.linspace(-1, 1, 12) * (2 * truth[:, None] - 1)
    cycles = ramps[..., None] + random.normal(0, 0.1, (80, 12, 48))
    lstm = fit_lstm(cycles[:60], truth[:60], LstmRecipe(epochs=10, batch=16, rate=0.01))
    assert lstm.logits(torch.tensor(cycles[60:]).float()).argmax(dim=1).tolist() == truth[60:].tolist()


def test_a_forest_of_arrays_predicts_as_scikit_learn_does():
    random = np.random.default_rng(0)
    x = random.normal(size=(90, 5))
    labels = np.array(list("abc") * 30)
    forest = fit_forest(x, labels, trees=10)
    models = (
        ExtraTreesClassifier(10, min_samples_leaf=2, max_depth=24, random_state=0),
        LogisticRegression(alpha=PENALTY),
    )
    expected = (
        sum(model.fit(forest.standardise(x), labels).predict_proba(forest.standardise(x + 0.3)) for model in models) / 2
    )
    assert forest.predict_proba(x + 0.3) == pytest.approx(expected, abs=0.005)
