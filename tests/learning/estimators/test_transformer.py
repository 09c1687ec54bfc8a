"""The real training path, on models so small that they are made here. Nothing is downloaded."""

import json
from importlib.util import find_spec

import numpy as np
import pytest

from annotation.errors import InputError
from learning.estimators import training
from learning.estimators.examples import Examples
from learning.estimators.settings import INPUT_FORMS, Tuning
from tests.support.classifiers import EDER, SHAPES, pairs

# PyTorch takes seconds to load, so only the worker that runs these tests imports it.
pytestmark = pytest.mark.skipif(
    not (find_spec("torch") and find_spec("transformers")), reason="the transformers extra is not installed"
)

SIZES = {
    "bert": {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16},
    "gpt2": {"n_embd": 16, "n_layer": 1, "n_head": 2, "n_positions": 40},
}
QUICK = {"epochs": 2, "learning_rate": 0.005, "batch_size": 8}
EXAMPLES = Examples.of(EDER, pairs(120))


def tiny_model(folder, kind):
    import tokenizers
    import transformers

    words = sorted({word for shape in SHAPES for word in shape[0].split()})
    vocabulary = {word: number for number, word in enumerate(["[UNK]", "[", "]", "V1", "V2", *words])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    transformers.set_seed(0)
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(vocabulary), **SIZES[kind])
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return training.train(tiny_model(tmp_path_factory.mktemp("bert"), "bert"), EXAMPLES, Tuning(**QUICK))


def test_each_input_form_is_tried_and_the_best_on_validation_is_kept(trained):
    trials = trained.settings["trials"]
    assert [(t["input"], t["epoch"]) for t in trials] == [(f, epoch) for f in INPUT_FORMS for epoch in (1, 2)]
    assert trained.settings["input"] == min(trials, key=lambda trial: trial["loss"])["input"]
    assert trained.scores["four_way"]["accuracy"] == 1


def test_only_the_held_out_fold_is_scored(trained):
    np.testing.assert_array_equal(~np.isnan(trained.held_out["relation"][:, 0]), EXAMPLES.folds == 0)


def test_a_stored_transformer_predicts_the_same_from_safetensors_and_json(trained, tmp_path):
    training.save(trained.model, tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}
    loaded, items = training.load(tmp_path, EDER), pairs(8, start=500)
    np.testing.assert_allclose(
        loaded.probabilities(items)["relation"], trained.model.probabilities(items)["relation"], atol=1e-6
    )
    np.testing.assert_array_equal(loaded.held_out(EXAMPLES.items)["relation"], trained.held_out["relation"])


def test_the_encoder_reads_only_vectors_that_it_was_pretrained_with(tmp_path):
    from learning.estimators.transformer import _fresh, _pretrained

    name = tiny_model(tmp_path, "bert")
    known = _pretrained(name)[0].get_input_embeddings().num_embeddings
    for form in INPUT_FORMS:
        model = _fresh(name, form, seed=0)
        [row] = model.encode(pairs(1))
        assert max(row.ids) < known
        assert model.tokenizer.decode([row.ids[place] for place in row.predicates]) == "said rose"


def test_a_model_stored_with_a_token_for_each_marker_still_reads_them(tmp_path):
    from learning.estimators.transformer import MARKS, Transformer, _fresh

    old = _fresh(tiny_model(tmp_path / "pretrained", "bert"), "marked", seed=0)
    old.tokenizer.add_tokens(MARKS, special_tokens=True)
    old.network.encoder.resize_token_embeddings(len(old.tokenizer), mean_resizing=False)
    old.network.head.reset_parameters()
    old.save(tmp_path / "stored")
    loaded, items = Transformer.load(tmp_path / "stored"), pairs(4)
    assert "[V1]" in loaded.tokenizer.convert_ids_to_tokens(loaded.encode(items)[0].ids)
    np.testing.assert_allclose(loaded.probabilities(items), old.probabilities(items), atol=1e-6)


def test_gpt2_learns_without_a_padding_token_and_cuts_a_long_sentence_short(tmp_path):
    trained = training.train(tiny_model(tmp_path, "gpt2"), EXAMPLES, Tuning(("marked",), **QUICK))
    assert trained.scores["four_way"]["accuracy"] == 1
    [long] = pairs(1)
    long.sentences[0].tokens += ["bread"] * 200
    assert trained.model.probabilities([long])["relation"].sum() == pytest.approx(1)


def test_a_model_that_brings_its_own_code_is_refused_and_the_code_never_runs(tmp_path):
    config = {"model_type": "homemade", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    with pytest.raises(InputError, match="cannot be loaded"):
        training.train(str(tmp_path), EXAMPLES)
    assert not (tmp_path / "ran").exists()


def test_damaged_weights_give_a_message(tmp_path):
    tiny_model(tmp_path, "bert")
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="cannot be loaded"):
        training.train(str(tmp_path), EXAMPLES)
