from sitcast.models.compiled import compiled


def test_code_that_cannot_be_cached_is_still_compiled():
    homeless = eval("lambda x: 2 * x")  # like a read-only installation, it has no place for a cache
    assert compiled("f8(f8)")(homeless)(4.0) == 8.0
