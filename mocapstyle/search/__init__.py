"""Search by words and by example. `searcher` says what each `--by` provides; `motion` and `whole` provide it."""
