- id: shannon-review
  name: Shannon's decisions
  description: Refuse a commit whose staged changes break an architectural decision.
  entry: shannon review --staged
  language: python
  pass_filenames: false
  always_run: true
