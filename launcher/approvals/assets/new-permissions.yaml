# What the agent may do, by path. dsh-airlock adds a rule here when you answer "always".
rules:
