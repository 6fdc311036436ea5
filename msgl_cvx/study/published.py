"""The paper's figures, as printed."""


def _by_cell(
    methods: tuple[str, ...], rows: dict[str, tuple[float, ...]]
) -> dict[tuple[str, str], float]:
    return {
        (row, method): figure
        for row, figures in rows.items()
        for method, figure in zip(methods, figures, strict=True)
    }


_ALL = ("baseline", "cholesky", "pdcone", "hbnb", "sgml", "pgml", "msgl", "msgl+")
_TABLE_3 = _by_cell(
    _ALL,
    {
        "Australian": (85.16, 85.48, 85.88, 85.27, 84.58, 84.65, 85.81, 85.88),
        "Breast-cancer": (97.18, 97.73, 97.88, 97.77, 97.69, 97.51, 97.14, 97.36),
        "Diabetes": (71.32, 74.61, 74.74, 74.32, 73.01, 73.70, 75.94, 76.04),
        "Fourclass": (77.75, 76.83, 77.49, 77.58, 77.96, 77.76, 77.20, 77.23),
        "German": (70.00, 75.90, 74.33, 70.00, 71.88, 70.00, 75.15, 75.45),
        "Haberman": (73.92, 73.18, 73.92, 73.75, 73.10, 73.76, 73.67, 73.18),
        "Heart": (84.44, 84.91, 84.63, 82.87, 81.39, 83.70, 84.44, 84.26),
        "ILPD": (71.32, 71.41, 71.37, 71.32, 71.37, 71.32, 71.37, 71.45),
        "Liver-disorders": (71.72, 70.52, 72.07, 71.55, 71.90, 72.76, 72.07, 72.93),
        "Monk1": (72.13, 88.09, 77.84, 71.37, 66.78, 73.35, 77.66, 80.00),
        "Pima": (70.88, 76.38, 75.95, 75.24, 74.00, 74.13, 76.67, 76.80),
        "Planning": (71.34, 71.34, 71.34, 71.34, 70.79, 71.34, 71.34, 71.34),
        "Voting": (90.00, 95.69, 95.69, 95.92, 95.69, 96.20, 94.31, 94.31),
        "WDBC": (95.04, 97.93, 97.89, 96.44, 96.44, 95.30, 96.49, 96.53),
        "Sonar": (73.30, 81.11, 84.49, 75.46, 73.06, 73.30, 79.55, 79.43),
        "average": (78.37, 81.41, 81.03, 79.35, 78.64, 79.25, 80.59, 80.81),
    },
)
_TABLE_5 = _by_cell(
    ("baseline", "cholesky", "pdcone", "msgl", "msgl+"),
    {
        "cleveland": (55.58, 60.37, 59.22, 55.58, 58.72),
        "glass": (59.94, 63.46, 64.05, 59.94, 66.85),
        "iris": (84.83, 86.00, 85.33, 85.33, 85.33),
        "new-thyroid": (87.33, 91.98, 91.40, 92.21, 92.33),
        "tae": (55.57, 55.91, 55.57, 55.57, 54.60),
        "winequality-red": (56.69, 58.51, 58.51, 56.69, 58.59),
        "average": (66.66, 69.37, 69.01, 67.55, 69.40),
    },
)
#: Its images are MATLAB's, so only the average has a counterpart here.
_TABLE_6 = _by_cell(_ALL, {"average": (77.91, 78.78, 78.69, 78.28, 77.95, 78.27, 80.10, 80.11)})
_TABLE_8 = _by_cell(
    ("baseline", "msgl", "msgl+"),
    {
        "CanadaVehicle": (55.74, 60.12, 80.43),
        "CanadaVote": (94.90, 95.33, 95.33),
        "USVote": (85.54, 88.84, 92.44),
        "average": (78.73, 81.43, 89.4),
    },
)

#: Accuracy in percent, by table and then by row and method.
ACCURACY = {3: _TABLE_3, 5: _TABLE_5, 6: _TABLE_6, 8: _TABLE_8}

#: Table 9: the percentage of runs in which MSGL+ beats a method, at each significance level.
WINS = _by_cell(
    _ALL[:-1],
    {
        "5%": (36.34, 16.59, 16.83, 28.86, 33.71, 31.43, 4.88),
        "25%": (61.22, 38.78, 41.95, 52.86, 57.71, 52.86, 15.37),
        "50%": (77.56, 54.63, 60.24, 69.14, 74.29, 69.14, 32.44),
    },
)
SERIES_WINS = _by_cell(
    ("baseline", "msgl"), {"5%": (53.33, 40.00), "25%": (56.67, 40.00), "50%": (56.67, 40.00)}
)

#: MSGL+'s "speed gain" over a method, by table. The paper calls 0.48 "slightly faster", so a gain
#: is the ratio of the times less one.
SPEED_GAIN = {
    3: {
        "cholesky": 138.24,
        "pdcone": 156.81,
        "hbnb": 111.75,
        "sgml": 46.32,
        "pgml": 7.99,
        "msgl": 2.58,
    },
    5: {"cholesky": 105.82, "pdcone": 140.35, "msgl": 0.48},
    6: {"cholesky": 34.03, "pdcone": 40.09, "hbnb": 4.41, "sgml": 4.01, "pgml": 1.22, "msgl": 0.18},
}
