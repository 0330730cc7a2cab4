name: "quiz"
description: "quiz"
evaluation_framework: inspect-ai
tasks:
- {"id": "dev", "config": "data-uris", "split": "dev", "field_spec": {"input": "text", "target": "target", "metadata": ["id", "context"], "input_image": "image"}, "solvers": [{"name": "prompt_template", "args": {"template": "{context}\n\n{prompt}\n\nEnd your reply with a line that has \"A:\" and then the answer."}}, {"name": "generate"}], "scorers": [{"name": "exact"}]}
- {"id": "test", "config": "data-uris", "split": "test", "field_spec": {"input": "text", "target": "target", "metadata": ["id", "context"], "input_image": "image"}, "solvers": [{"name": "prompt_template", "args": {"template": "{context}\n\n{prompt}\n\nEnd your reply with a line that has \"A:\" and then the answer."}}, {"name": "generate"}], "scorers": [{"name": "exact"}]}
