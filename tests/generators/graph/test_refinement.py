import numpy as np

from generators.graph.refinement import compute_links, refine_boxes


def test_refine_boxes_opens_a_blocked_line_of_sight_with_the_least_trim():
    boxes = np.array([[[10, 10, 200, 30], [10, 35, 200, 45], [10, 50, 200, 70]]])
    aspects = np.ones(1)
    links = np.tril(compute_links(boxes, aspects, 256))
    assert not links[0, 2, 0]
    links[0, 2, 0] = links[0, 2, 1]
    refined = refine_boxes(boxes, links, aspects, 256)
    assert (np.tril(compute_links(refined, aspects, 256)) == links).all()
    assert abs(refined - boxes).sum() == 1
