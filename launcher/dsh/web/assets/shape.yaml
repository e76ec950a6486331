# What --setup may change in dsh's settings. A value is a `name`, a `text`, a `count` above 0, or one of some
# words. A list has the shape of its one item, and "*" stands for any name.
ui-onboarding: {welcomeNoticeVersion: name}
ui-theme: {preference: light|dark|system}
ui-conversation: {busyEnter: queue|steer}
locale: {preference: en|zh}
permission: {defaultPreset: read-only|workspace-write|danger-full-access}
shell: {timeoutMs: count, maxTimeoutMs: count, maxOutputBytes: count}
bash-sandbox: {timeoutMs: count, maxTimeoutMs: count, maxOutputBytes: count} # its name since 0.2
agent-loop: {maxParallelToolCalls: count}
agent-default-model: {provider: name, model: text, reasoningEffort: name}
llm-pi-ai:
  providers:
    "*":
      displayName: text
      apiKeyEnv: name
      api: name
      baseURL: text
      models: [{id: text, name: text, contextWindow: count, maxTokens: count, input: [text|image]}]
