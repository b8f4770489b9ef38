class Solution:
    def freeHours(self, bookings: list[list[int]], closing: int) -> list[list[int]]:
        raise NotImplementedError
