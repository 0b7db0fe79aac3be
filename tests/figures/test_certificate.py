import svmbounds as sb
from svmbounds.figures.certificate import draw_certificate
from tests.certification.data import blobs


def test_each_informative_interval_is_drawn_on_its_row_and_the_legend_fits():
    certificate = sb.certify(sb.NuSVC(nu=0.3, gamma=0.2), *blobs())
    figure = draw_certificate(certificate.to_dict())
    (axes,) = figure.axes
    assert [label.get_text() for label in axes.get_yticklabels()] == list(certificate)
    drawn = [line.get_xydata().tolist() for line in axes.lines]
    for place, row in enumerate(certificate.bounds.values()):
        assert ([[row.low, place], [row.high, place]] in drawn) == (row.high < 1)
    figure.draw_without_rendering()
    assert figure.legends[0].get_window_extent().width < figure.bbox.width
