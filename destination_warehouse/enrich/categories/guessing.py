"""The best local guess for mail that no example or rule decides."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from destination_warehouse.enrich.categories.descriptions import (
    EXAMPLES_PER_DESCRIPTION,
    Descriptions,
    Encode,
)
from destination_warehouse.enrich.categories.mail import Mail, Verdict
from destination_warehouse.enrich.categories.model import LocalModel, Validation


class Guesser:
    """The model chooses among the categories that have examples; descriptions speak for the others.

    Without that, ten corrections in three categories would pull all mail into those three.
    """

    def __init__(
        self,
        descriptions: Mapping[str, str],
        examples: Sequence[tuple[Mail, str]],
        encode: Encode | None,
        validation: Validation | None = None,
    ) -> None:
        self._categories = list(descriptions)
        self._taught: dict[str, list[Mail]] = defaultdict(list)
        for mail, category in examples:
            if mail.vector is not None or not encode:
                self._taught[category].append(mail)
        self._model: LocalModel | None = None
        self._descriptions: Descriptions | None = None
        self.validation = validation
        if len(self._taught) >= 2:
            labels = [category for category, mails in self._taught.items() for _ in mails]
            mails = [mail for mails in self._taught.values() for mail in mails]
            self._model = LocalModel(mails, labels, with_vectors=encode is not None)
            self.validation = validation or self._model.cross_validate()
        if descriptions and (len(self._taught) < max(len(descriptions), 2) or all(descriptions.values())):
            self._descriptions = Descriptions(descriptions, self._taught, encode)

    def guess(self, mails: Sequence[Mail]) -> list[Verdict]:
        if not mails or not self._categories:
            return [Verdict(None, 0.0, "description")] * len(mails)
        probabilities = self._probabilities(mails)
        names = [self._categories[column] for column in probabilities.argmax(axis=1)]
        return [
            Verdict(name, round(float(confidence), 3), "model" if name in self._taught else "description")
            for name, confidence in zip(names, probabilities.max(axis=1), strict=True)
        ]

    def _probabilities(self, mails: Sequence[Mail]) -> np.ndarray:
        learned = np.zeros((len(mails), len(self._categories)))
        described = self._descriptions.probabilities(mails) if self._descriptions else None
        if self._model is None or self.validation is None:
            return learned if described is None else described
        columns = [self._categories.index(name) for name in self._model.categories]
        learned[:, columns] = self._model.probabilities(mails, self.validation.sharpness)
        if described is None:
            return learned
        examples_each = np.mean([len(mails) for mails in self._taught.values()])
        trust = examples_each / (examples_each + EXAMPLES_PER_DESCRIPTION)
        chance_of_untaught = np.delete(described, columns, axis=1).sum(axis=1, keepdims=True)
        described[:, columns] *= 1 - trust
        return described + trust * (1 - chance_of_untaught) * learned
