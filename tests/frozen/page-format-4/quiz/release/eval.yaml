name: "quiz"
description: "quiz"
evaluation_framework: inspect-ai
tasks:
- {"id": "test", "config": "default", "split": "test", "field_spec": {"input": "text", "target": "target", "metadata": ["id", "context"]}, "solvers": [{"name": "prompt_template", "args": {"template": "{prompt}\n\nEnd your reply with a line that has \"A:\" and then the number."}}, {"name": "generate"}], "scorers": [{"name": "match", "args": {"location": "end", "numeric": true}}]}
