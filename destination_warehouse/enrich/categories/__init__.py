"""Sorts mail into categories: by the user's examples, then rules, a local model and, if asked, an LLM."""
