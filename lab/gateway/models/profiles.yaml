# `model` is LiteLLM's name. Prices and the context come from LiteLLM's table unless `settings` gives them.
# `own_protocol` marks a provider that does not speak OpenAI's; `body` is added to every request.
# `reasoning` has each level that differs from the others, with the options that ask for it. A null takes an option out.
# `drops` are options that the provider refuses and LiteLLM would send.
# `kin` matches the names of other models that follow the same rules, in lower case and with dashes for dots.
# `other_plan` is used when its key is set and the first is not. `if_refused` follows the error for a refused key.

minimax:
  model: minimax/MiniMax-M2.7
  url: https://api.minimaxi.com/v1
  key: MINIMAX_API_KEY
  if_refused: This is the address for mainland China. A key from platform.minimax.io needs --model minimax-global.
  kin: minimax-m2(-.*)?
  one_system_message: true
  # Otherwise the reasoning comes inside the answer.
  body: {reasoning_split: true}
  # LiteLLM has no entry for this model at MiniMax itself. It lists these figures for it at Novita.
  settings: &minimax {context: 204800, price_in: 0.3, price_cached: 0.06, price_out: 1.2}

minimax-global:
  model: minimax/MiniMax-M2.7
  url: https://api.minimax.io/v1
  key: MINIMAX_API_KEY
  if_refused: This is the international address. A key from platform.minimaxi.com needs --model minimax.
  one_system_message: true
  body: {reasoning_split: true}
  settings: *minimax

glm:
  model: zai/glm-5.1
  url: https://api.z.ai/api/paas/v4
  key: ZAI_API_KEY
  # LiteLLM would send `reasoning_effort`, which these models ignore.
  reasoning: &on-or-off
    none: {extra_body: {thinking: {type: disabled}}}
    high: {extra_body: {thinking: {type: enabled}}}

kimi:
  model: moonshot/kimi-k2.6
  url: https://api.moonshot.ai/v1
  key: MOONSHOT_API_KEY
  other_plan: {url: "https://api.kimi.com/coding/v1", key: KIMI_CODE_API_KEY}
  if_refused: The coding plan serves only the clients that it lists. A key from Kimi's platform goes in MOONSHOT_API_KEY.
  reasoning: *on-or-off
  drops: [top_p]

deepseek:
  model: deepseek/deepseek-v4-pro
  url: https://api.deepseek.com/v1
  key: DEEPSEEK_API_KEY
  reasoning:
    none: {reasoning_effort: none}
    low: {reasoning_effort: low}
    high: {reasoning_effort: high}

gpt:
  model: openai/gpt-5.4
  url: https://api.openai.com/v1
  key: OPENAI_API_KEY
  reasoning:
    none: {reasoning_effort: none}
    low: {reasoning_effort: low}
    medium: {reasoning_effort: medium}
    high: {reasoning_effort: high}

sonnet:
  model: anthropic/claude-sonnet-4-6
  url: https://api.anthropic.com
  key: ANTHROPIC_API_KEY
  own_protocol: true
  temperature_or_top_p: true
  reasoning: &claude
    none: {thinking: {type: disabled}}
    low: {reasoning_effort: low, temperature: null, top_p: null}
    medium: {reasoning_effort: medium, temperature: null, top_p: null}
    high: {reasoning_effort: high, temperature: null, top_p: null}

opus:
  model: anthropic/claude-opus-4-6
  url: https://api.anthropic.com
  key: ANTHROPIC_API_KEY
  own_protocol: true
  temperature_or_top_p: true
  reasoning: *claude
