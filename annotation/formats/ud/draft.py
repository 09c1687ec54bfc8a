"""A tree whose heads are being moved."""

from annotation.formats.ud.parsing import Tree, Word


class Draft:
    """Words are known by their ids here, and `tree` stays as it was."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.relations = {word.id: word.deprel for word in tree.words}
        self._heads = {word.id: word.head for word in tree.words}
        self._below = {word.id: [child.id for child in tree.children(word)] for word in tree.words}
        self._below[0] = []

    def children(self, head: int, *relations: str) -> list[int]:
        return sorted(child for child in self._below[head] if self.relations[child] in relations)

    def swap(self, old: int, new: int, relation: str) -> None:
        """A dependent takes its head's place and other dependents, and that head hangs from it."""
        above = self._heads[old]
        self._below[above] = [new if child == old else child for child in self._below[above]]
        self._heads[new], self.relations[new] = above, self.relations[old]
        moved = [old, *(child for child in self._below[old] if child != new)]
        self._heads |= dict.fromkeys(moved, new)
        self._below[new] += moved
        self._below[old], self.relations[old] = [], relation

    def move(self, word: int, head: int) -> None:
        self._below[self._heads[word]].remove(word)
        self._below[head].append(word)
        self._heads[word] = head

    def words(self) -> list[Word]:
        return [w._replace(head=self._heads[w.id], deprel=self.relations[w.id]) for w in self.tree.words]
