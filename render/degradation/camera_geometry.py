"""The pose of a photographed page: perspective from a pinhole camera, and the curl of the paper."""

import math
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from render.degradation.geometry import fit_inside_image
from render.page_mapping import PageMapping, get_corners, project_points, sample_edges
from schemas.boxes import Array, build_translation, compute_hull

MAX_PITCH_DEGREES, MAX_YAW_DEGREES = 28, 16
ROLL_DEVIATION_DEGREES = 3.5
CAMERA_DISTANCE_RANGE = (1.1, 1.8)  # in long sides of the page
PAGE_COVERAGE_RANGE = (0.86, 1.04)  # the page's extent over the image's; above 1, margins are cropped
CURL_HEIGHT_RANGE = (0.003, 0.014)  # amplitude of a wave, in long sides of the page
GRID_STEP_PIXELS = 16  # The inverse map is exact on a grid of this pitch, and linear in between.
_INVERSION_STEP_COUNT = 3
_BAND_CELL_COUNT = 6


@dataclass(frozen=True)
class Curl:
    """Paper that rises from the desk in smooth waves, and so appears displaced away from the point below the camera.

    Attributes:
        waves: [n, 4] angular frequency along x and y (radians a point), phase and amplitude (points).
        camera_position: x, y and height of the camera over the page, in points.
        affine_part: [3, 2] least-squares affine fit of the displacement. It is left out, so that the projective
            matrix alone is the nearest approximation of the whole map.
    """

    waves: Array
    camera_position: Array
    affine_part: Array

    def __call__(self, points: Array) -> Array:
        return points + self.compute_displacement(points)

    def compute_displacement(self, points: Array) -> Array:
        coordinates = np.ascontiguousarray(points.reshape(-1, 2).T)
        heights = self.waves[:, 3] @ np.sin(self._compute_phases(coordinates)).astype(float)
        displacement = (coordinates - self.camera_position[:2, None]) * (heights / self.camera_position[2])
        displacement -= self.affine_part[:2].T @ coordinates + self.affine_part[2:].T
        return displacement.T.reshape(points.shape)

    def compute_slopes(self, points: Array) -> Array:
        """Return the [..., 2] gradient of the paper's height at [..., 2] points."""
        derivatives = np.cos(self._compute_phases(points.reshape(-1, 2).T)) * self.waves[:, 3:]
        return (derivatives.T @ self.waves[:, :2]).reshape(points.shape)

    def _compute_phases(self, coordinates: Array) -> Array:
        """Return [waves, n] phases at [2, n] coordinates, in single precision, whose sine is much faster."""
        return (self.waves[:, :2] @ coordinates + self.waves[:, 2:3]).astype(np.float32)


class CameraPose(NamedTuple):
    matrix: Array
    curl: Curl

    @property
    def mapping(self) -> PageMapping:
        return PageMapping(self.matrix, self.curl)


def sample_camera_pose(
    rng: Random, page_size: tuple[float, float], frames: Array, width: int, height: int
) -> CameraPose:
    """Return a pose that keeps the [n, 4] `frames`, in points, inside an image of `width` by `height` pixels."""
    page_width, page_height = page_size
    distance = rng.uniform(*CAMERA_DISTANCE_RANGE) * max(page_size)
    pitch = -rng.triangular(-MAX_PITCH_DEGREES / 3, MAX_PITCH_DEGREES)  # Usually the top edge is the far one.
    yaw = rng.triangular(-MAX_YAW_DEGREES, MAX_YAW_DEGREES)
    roll = rng.gauss(0, ROLL_DEVIATION_DEGREES)
    rotation = cv2.Rodrigues(np.radians([pitch, yaw, roll]))[0]
    matrix = np.c_[rotation[:, :2], [0, 0, distance]] @ build_translation(-page_width / 2, -page_height / 2)
    camera_position = np.array([page_width / 2, page_height / 2, 0]) - distance * rotation[2] * (1, 1, -1)
    curl = _sample_curl(rng, page_size, camera_position)

    x0, y0, x1, y1 = PageMapping(matrix, curl).map_boxes(np.array([[0, 0, *page_size]]))[1][0]
    scale = rng.uniform(*PAGE_COVERAGE_RANGE) * min(width / (x1 - x0), height / (y1 - y0))
    dx = (width - scale * (x1 - x0)) * rng.uniform(0.2, 0.8) - scale * x0
    dy = (height - scale * (y1 - y0)) * rng.uniform(0.2, 0.8) - scale * y0
    matrix = np.array([[scale, 0, dx], [0, scale, dy], [0, 0, 1]]) @ matrix
    if len(frames):
        hull = compute_hull(PageMapping(matrix, curl).map_boxes(frames)[1])
        matrix = fit_inside_image(hull, (0, 0), width, height) @ matrix
    return CameraPose(matrix / matrix[2, 2], curl)


def _sample_curl(rng: Random, page_size: tuple[float, float], camera_position: Array) -> Curl:
    """One wave runs roughly down the page, as after folding, and one roughly across it."""
    waves = []
    for axis_degrees, side in ((90, page_size[1]), (0, page_size[0])):
        angle = math.radians(rng.gauss(axis_degrees, 15))
        cycle_count = rng.uniform(0.5, 1.6)
        frequency = 2 * math.pi * cycle_count / side
        amplitude = rng.uniform(*CURL_HEIGHT_RANGE) * side / max(cycle_count, 1)
        waves.append((frequency * math.cos(angle), frequency * math.sin(angle), rng.uniform(0, 2 * math.pi), amplitude))
    curl = Curl(np.array(waves), camera_position, np.zeros((3, 2)))
    points = build_grid(np.linspace(0, page_size[0], 7), np.linspace(0, page_size[1], 7)).reshape(-1, 2)
    affine_part = np.linalg.lstsq(np.c_[points, np.ones(len(points))], curl.compute_displacement(points))[0]
    return replace(curl, affine_part=affine_part)


def build_grid(xs: Array, ys: Array) -> Array:
    """Return the [len(ys), len(xs), 2] points with the given coordinates."""
    grid = np.empty((len(ys), len(xs), 2), xs.dtype)
    grid[..., 0] = xs
    grid[..., 1] = ys[:, None]
    return grid


def compute_inverse_grid(pose: CameraPose, width: int, height: int) -> Array:
    """Return the [rows, columns, 2] page points seen at the centres of cells of `GRID_STEP_PIXELS`.

    The cells cover the image and a border of one cell round it.
    """
    xs, ys = (
        (np.arange(-1, math.ceil(side / GRID_STEP_PIXELS) + 1) + 0.5) * GRID_STEP_PIXELS for side in (width, height)
    )
    flat_points = project_points(build_grid(xs, ys), np.linalg.inv(pose.matrix))
    points = flat_points
    for _ in range(_INVERSION_STEP_COUNT):
        points = flat_points - pose.curl.compute_displacement(points)
    return points


def warp_onto_background(
    pixels: Array,
    page_size: tuple[float, float],
    pose: CameraPose,
    inverse_grid: Array,
    background: Array,
    reduction: int = 1,
) -> None:
    """Draw the page's `pixels` over `background`, in place. `inverse_grid` is from `compute_inverse_grid`.

    The paper is filled as a polygon. Only the part of each band of rows that receives ink is resampled.

    Args:
        reduction: How many times smaller `background` is than the image that `pose` and `inverse_grid` describe.
    """
    # Labels count from a pixel's corner and OpenCV from its centre.
    outline = pose.mapping.map_points(sample_edges(get_corners(np.array([[0, 0, *page_size]]))))[0] / reduction - 0.5
    cv2.fillPoly(background, [np.rint(outline * 16).astype(np.int32)], (255, 255, 255), cv2.LINE_AA, shift=4)
    source_grid = (inverse_grid * np.divide(pixels.shape[1::-1], page_size) - 0.5).astype(np.float32)
    has_ink = _find_inked_cells(pixels, source_grid)[1:-1, 1:-1]
    grid_planes = cv2.split(source_grid)
    step = GRID_STEP_PIXELS // reduction
    for top in range(0, len(has_ink), _BAND_CELL_COUNT):
        rows, columns = np.nonzero(has_ink[top : top + _BAND_CELL_COUNT])
        if not len(rows):
            continue
        row_start, row_end = top + rows[0], top + rows[-1] + 1
        column_start, column_end = columns.min(), columns.max() + 1
        view = background[row_start * step : row_end * step, column_start * step : column_end * step]
        x_map, y_map = (
            cv2.resize(plane[row_start : row_end + 2, column_start : column_end + 2], None, fx=step, fy=step)
            for plane in grid_planes
        )
        inside = np.s_[step : step + view.shape[0], step : step + view.shape[1]]
        cv2.remap(pixels, x_map[inside], y_map[inside], cv2.INTER_LINEAR, view, cv2.BORDER_TRANSPARENT)


def _find_inked_cells(pixels: Array, source_grid: Array) -> Array:
    """Return, for each cell of the grid, whether any pixel that it shows may be other than white."""
    # A cell's pixels come from within half a diagonal, and one pixel of interpolation, of its centre.
    block_size = math.ceil(0.6 * _measure_longest_diagonal(source_grid)) + 2
    height, width = pixels.shape[:2]
    row_minima = np.stack([pixels[top : top + block_size].min(0) for top in range(0, height, block_size)])
    rows = row_minima.reshape(len(row_minima), -1)
    block_starts = np.arange(0, width, block_size) * (rows.shape[1] // width)
    inked_blocks = (np.minimum.reduceat(rows, block_starts, axis=1) < 255).astype(np.uint8)
    near_ink = cv2.dilate(np.pad(inked_blocks, 1), np.ones((3, 3), np.uint8))
    block_grid = np.floor(source_grid / block_size) + 1
    return cv2.remap(near_ink, block_grid, None, cv2.INTER_NEAREST)


def _measure_longest_diagonal(source_grid: Array) -> float:
    """Return the largest extent, along either axis of the page's pixels, of any cell's diagonal."""
    falling = cv2.norm(source_grid[1:, 1:], source_grid[:-1, :-1], cv2.NORM_INF)
    rising = cv2.norm(source_grid[1:, :-1], source_grid[:-1, 1:], cv2.NORM_INF)
    return max(falling, rising)
