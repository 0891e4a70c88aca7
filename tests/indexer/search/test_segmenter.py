from concurrent.futures import ThreadPoolExecutor

from indexer.query.segmenter import Segmenter


def test_segmenters_in_several_threads_each_keep_their_own_words(tmp_path):
    filling = [chr(0x4E00 + n) + "鼎" for n in range(2000)]
    knowing = Segmenter(tmp_path, ["犇骉鱻", *filling])
    plain = Segmenter(tmp_path, filling)
    with ThreadPoolExecutor(4) as threads:
        cuts = list(threads.map(lambda each: each.cut("犇骉鱻手机"), [knowing, plain] * 100))
    assert cuts == [["犇骉鱻", "手机"], ["犇", "骉", "鱻", "手机"]] * 100
