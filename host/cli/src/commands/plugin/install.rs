//! Installing and updating.

use deepreef_config::Digest;
use deepreef_runtime::{Names, PluginError, Record, Shelf, Terms};

use super::source::{Offer, Source};
use super::{consent, installed, show};
use crate::args::{FetchArgs, GrantArgs};
use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::roster::{Roster, is_wanted};
use crate::terminal::{note, say};

pub struct Installer<'a> {
    pub place: &'a Place,
    pub roster: &'a Roster,
    pub grant: GrantArgs,
}

impl Installer<'_> {
    pub async fn install(&self, source: Source, fetch: &FetchArgs) -> Result {
        let offer = source.fetch(fetch, None, &self.roster.folders).await?;
        let earlier = self.predecessor(&self.roster.user, &offer)?;
        if let Some(earlier) = earlier.as_ref().filter(|earlier| !has_origin_of(earlier, &offer)) {
            let (name, source) = (earlier.name(), &offer.source);
            return Err(Failure::usage(format!(
                "a plugin named {name} is installed from {}. If this is its next version, and \
                 should have its data and settings, run `deepreef plugin update {name} {source}`. \
                 Otherwise remove that one first",
                earlier.terms.source
            )));
        }
        self.adopt(&self.roster.user, offer, earlier)
    }

    pub async fn update(&self, name: &str, source: Option<&str>, fetch: &FetchArgs) -> Result {
        let (shelf, earlier) = installed(self.roster, name)?;
        let source = source.unwrap_or(&earlier.terms.source);
        let source = Source::within(&self.place.workspace, source)?;
        let manifest = earlier.descriptor.extism.and(Some(&earlier.descriptor.manifest));
        let offer = source.fetch(fetch, manifest, &self.roster.folders).await?;
        expect_name(&offer, name)?;
        self.adopt(shelf, offer, Some(earlier))
    }

    /// Those that the project lists. They load in this folder alone.
    pub async fn wanted(&self) -> Result {
        let Some(workspace) = self.place.trusted_workspace() else {
            let distrust = self.place.distrust();
            return Err(Failure::usage(format!(
                "name a plugin to install. A project's own list is read only if it is trusted, and {distrust}"
            )));
        };
        let wanted = self.place.config()?.config.plugins.wanted;
        if wanted.is_empty() {
            return Err(Failure::usage("name a plugin to install: this project lists none"));
        }
        for (name, wanted) in wanted {
            if self.roster.find(&name)?.is_some_and(|(_, record)| is_wanted(&record, &wanted)) {
                say(format_args!("{name} is installed."));
                continue;
            }
            let fetch = FetchArgs { digest: Some(wanted.digest), manifest: None };
            let source = Source::within(workspace, &wanted.source)?;
            let offer = source.fetch(&fetch, None, &self.roster.folders).await?;
            expect_name(&offer, &name)?;
            // The project chose this code and not the user, so it is always asked about whole.
            self.adopt(&self.roster.project, offer, None)?;
        }
        Ok(())
    }

    pub fn regrant(&self, name: &str) -> Result {
        let (shelf, mut record) = installed(self.roster, name)?;
        let home = &self.place.home;
        record.terms.narrowing =
            consent::obtain(home, &record.descriptor, Some(&record), &self.grant)?;
        let changed = shelf.change(|index| {
            let same =
                index.plugins.get_mut(name).filter(|it| it.terms.digest == record.terms.digest);
            same.map(|same| same.terms = record.terms.clone())
        });
        let updated =
            || Failure::failed(format!("{name} was updated meanwhile; nothing was changed"));
        changed.map_err(Failure::failed)?.ok_or_else(updated)?;
        show::grant(home, &record.granted(), Some(&record.descriptor))
    }

    fn predecessor(&self, shelf: &Shelf, offer: &Offer) -> Result<Option<Record>> {
        let mut index = shelf.index().map_err(Failure::failed)?;
        Ok(index.plugins.remove(&offer.compiled.descriptor.manifest.name))
    }

    fn adopt(&self, shelf: &Shelf, offer: Offer, earlier: Option<Record>) -> Result {
        let Offer { source, digest, wasm, mut compiled } = offer;
        let refused = |why: PluginError| Failure::failed(format!("cannot install {source}: {why}"));
        let name = compiled.descriptor.manifest.name.clone();
        let replaced = shelf.index().map_err(refused)?.plugins.remove(&name).map(|it| it.terms);

        let entries = self.roster.entries(&self.place.config()?.config, drop)?;
        let mut others: Vec<_> = entries.into_iter().map(|entry| entry.plugin).collect();
        others.retain(|other| other.terms().is_none_or(|terms| Some(terms) != replaced.as_ref()));
        let mut names = Names::default();
        others.iter().try_for_each(|other| names.claim(&other.descriptor)).map_err(refused)?;
        names.claim(&compiled.descriptor).map_err(refused)?;
        compiled.problems.extend(compiled.descriptor.yield_commands(&others));
        compiled.problems.iter().for_each(note);

        let narrowing =
            consent::obtain(&self.place.home, &compiled.descriptor, earlier.as_ref(), &self.grant)?;
        let source = source.to_string();
        let data = earlier.map_or_else(|| data_name(&name, &source), |earlier| earlier.terms.data);
        let terms = Terms { digest: digest.clone(), source, data, narrowing };
        let replaced = shelf.install(&wasm, &compiled, terms).map_err(refused)?;
        for old in replaced.iter().filter(|old| old.descriptor.assets != compiled.descriptor.assets)
        {
            self.roster.folders.discard_assets(&old.descriptor);
        }
        match replaced {
            Some(old) if old.terms.digest == digest => say(format_args!("{name} is up to date.")),
            _ => say(format_args!("Installed {}\n  {digest}", show::summary(&compiled.descriptor))),
        }
        Ok(())
    }
}

fn has_origin_of(record: &Record, offer: &Offer) -> bool {
    Source::origin(&record.terms.source) == Source::origin(&offer.source.to_string())
}

fn expect_name(offer: &Offer, name: &str) -> Result {
    match &offer.compiled.descriptor.manifest.name {
        own if own == name => Ok(()),
        own => {
            Err(Failure::failed(format!("{} is the plugin {own}, and not {name}", offer.source)))
        }
    }
}

fn data_name(name: &str, source: &str) -> String {
    format!("{name}@{}", &Digest::of(Source::origin(source).as_bytes()).hex()[..32])
}
