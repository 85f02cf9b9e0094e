//! Telling the plugins that listen of a moment, and gathering what they say.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use deepreef_protocol::{
    Answer, Approval, BoxFuture, Caller, CancellationToken, Effect, HookPoint, Hooked, Moment,
    ToolErrorKind,
};

use crate::bindings::export;
use crate::bindings::exports::deepreef::plugin::hooks::{Event, RunSummary, ToolCall, Verdict};
use crate::host::Host;
use crate::unit::{Unit, Visit};

const CONTEXT_BYTES: usize = 8 << 10;

impl Host {
    pub async fn announce(self: &Arc<Self>, moment: Moment, visit: &Visit) -> Hooked {
        let (point, event) = match moment {
            Moment::SessionStart if self.has_started.swap(true, Ordering::Relaxed) => {
                return Hooked::default();
            }
            Moment::SessionStart => (HookPoint::SessionStart, Event::SessionStart),
            Moment::SessionEnd => (HookPoint::SessionEnd, Event::SessionEnd),
            Moment::Prompt(text) => (HookPoint::Prompt, Event::Prompt(text)),
            Moment::Check(command) => {
                let arguments = serde_json::json!({ "command": command }).to_string();
                let call = ToolCall { tool: "run_command".to_owned(), arguments };
                (HookPoint::BeforeTool, Event::BeforeTool(call))
            }
            Moment::Stop(text) => (HookPoint::Stop, Event::Stop(text)),
            Moment::RunFinished(run) => (
                HookPoint::RunFinished,
                Event::RunFinished(RunSummary {
                    request: run.request,
                    corrections: run.corrections,
                    is_follow_up: run.is_follow_up,
                    status: run.status.to_string(),
                    outcome: run.outcome.map(|outcome| outcome.to_string()),
                    passing_checks: run.passing_checks,
                }),
            ),
        };
        let hooked = self.hook(point, || event.clone(), visit).await;
        let is_refused = hooked.refusal.is_some();
        match point {
            // What is required and did not start must block the next run too.
            HookPoint::SessionStart => self.has_started.store(!is_refused, Ordering::Relaxed),
            HookPoint::Stop | HookPoint::RunFinished => {
                self.was_sent_back.store(is_refused, Ordering::Relaxed);
            }
            _ => {}
        }
        hooked
    }

    pub async fn hook(
        self: &Arc<Self>,
        point: HookPoint,
        event: impl Fn() -> Event,
        visit: &Visit,
    ) -> Hooked {
        let mut hooked = Hooked::default();
        let mut units = Vec::from_iter(self.units.iter().filter(|unit| self.listens(unit, point)));
        if point == HookPoint::SessionStart {
            // So that a start which is blocked has begun nothing else.
            units.sort_by_key(|unit| !is_required(unit));
        }
        for unit in units {
            let (manifest, event) = (&unit.plugin.descriptor.manifest, event());
            if manifest.wake.as_ref().is_some_and(|wake| wake.lessons) && is_uneventful(&event) {
                continue;
            }
            if point == HookPoint::SessionStart && manifest.resident && !is_required(unit) {
                self.start_in_background(unit);
                continue;
            }
            let guards = match point {
                HookPoint::Prompt | HookPoint::BeforeTool | HookPoint::Stop => !manifest.advisory,
                HookPoint::SessionStart => is_required(unit),
                _ => false,
            };
            let name = unit.name();
            let visit = Visit { tool: None, session: None, ..visit.clone() };
            let caller = Arc::clone(&visit.caller);
            let said = |text| cut(&unit.redact(self, text)).to_owned();
            match unit.call(self, visit, export!(hooks.call_handle(&event))).await {
                Ok(Verdict::Proceed) => {}
                Ok(Verdict::Refuse(why)) if guards => {
                    hooked.refusal = Some(format!("The hook {name} refused: {}", said(why)))
                }
                Ok(Verdict::AddContext(text) | Verdict::Refuse(text)) => {
                    hooked.context.push(said(text))
                }
                Err(error) if guards => {
                    hooked.refusal =
                        Some(format!("{name} must agree, and failed: {}", cut(&error.message)))
                }
                Err(error) if error.kind == ToolErrorKind::Cancelled => {}
                Err(error) => caller.warn(format!("{name}: {}", cut(&error.message))),
            }
            if hooked.refusal.is_some() {
                break;
            }
        }
        hooked
    }

    fn listens(&self, unit: &Unit, point: HookPoint) -> bool {
        let is_wanted = unit
            .declaration
            .as_ref()
            .is_none_or(|declared| declared.on.is_empty() || declared.on.contains(&point));
        let delays_start = matches!(point, HookPoint::SessionStart | HookPoint::Prompt);
        let manifest = &unit.plugin.descriptor.manifest;
        // A slash command can give a resident plugin something to close, with no run at all.
        let is_needless = point == HookPoint::SessionEnd
            && !manifest.resident
            && !self.has_started.load(Ordering::Relaxed);
        manifest.hooks.contains(&point)
            && is_wanted
            && !is_needless
            && (!delays_start || self.wakes(&unit.plugin))
    }

    /// Nobody is asked anything, so a server that needs a yes starts at its first call instead.
    fn start_in_background(self: &Arc<Self>, unit: &Arc<Unit>) {
        let (host, unit) = (Arc::clone(self), Arc::clone(unit));
        tokio::spawn(async move {
            let visit = Visit::new(Arc::new(Unattended), host.closing.clone());
            if let Err(error) =
                unit.call(&host, visit, export!(hooks.call_handle(&Event::SessionStart))).await
            {
                tracing::info!(unit = unit.name(), %error, "not started");
            }
        });
    }
}

fn is_required(unit: &Unit) -> bool {
    unit.declaration.as_ref().is_some_and(|declaration| declaration.required)
}

/// The end of a run that was one request and proved nothing.
fn is_uneventful(event: &Event) -> bool {
    matches!(event, Event::RunFinished(run)
        if run.passing_checks.is_empty() && run.corrections.is_empty() && !run.is_follow_up)
}

fn cut(text: &str) -> &str {
    text[..text.floor_char_boundary(CONTEXT_BYTES)].trim()
}

/// The caller of what happens outside any run.
pub struct Unattended;

impl Unattended {
    pub fn visit() -> Visit {
        Visit::new(Arc::new(Self), CancellationToken::new())
    }

    pub fn reading() -> Visit {
        Visit { read_only: true, ..Self::visit() }
    }
}

impl Caller for Unattended {
    fn ask(&self, _: Approval) -> BoxFuture<'_, Answer> {
        Box::pin(async { Answer::Nobody })
    }

    fn record(&self, effect: Effect) {
        tracing::debug!(?effect);
    }

    fn show_output(&self, _: String) {}

    fn warn(&self, text: String) {
        tracing::warn!(text);
    }
}
