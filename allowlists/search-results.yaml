# The pages that the search service names in a run: dsh may GET exactly those, and where they redirect.
search_results: true
