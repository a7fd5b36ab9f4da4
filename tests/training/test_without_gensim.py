from support import python


def test_only_what_uses_gensim_needs_it():
    code = """if True:
        import sys
        sys.modules["gensim"] = None
        import torch
        from pingxi import PingxiError
        from pingxi.training import run, word_vectors
        from pingxi.training.lexicons.words import content_words
        from pingxi.training.recipes import find_recipe, recipe_names
        print(len([find_recipe(name) for name in recipe_names()]) > 1, content_words("屏幕"))
        try:
            word_vectors.pretrain(torch.nn.Embedding(2, 2), [[0, 1]], 0)
        except PingxiError as error:
            print(error)
    """
    loaded, refusal = python(code).splitlines()
    assert loaded == "True ['屏幕']"
    assert "needs gensim" in refusal
