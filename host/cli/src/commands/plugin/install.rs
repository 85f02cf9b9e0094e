//! Installing and updating.

use std::fmt::Display;

use deepreef_config::{Config, Digest, Loaded};
use deepreef_protocol::{Declaration, DeclaredKind, plain_name};
use deepreef_runtime::{Manifest, Names, Record, Shelf, Terms};

use super::consent::Proposal;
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
        let index = self.roster.user.index().map_err(Failure::failed)?;
        let from_there = index.plugins.values().find(|it| it.terms.source == source.to_string());
        let offer =
            source.fetch(fetch, from_there.and_then(given_manifest), &self.roster.folders).await?;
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
        self.adopt(offer, earlier, Occasion::Install)
    }

    pub async fn update(&self, name: &str, source: Option<&str>, fetch: &FetchArgs) -> Result {
        let (shelf, earlier) = installed(self.roster, name)?;
        if std::ptr::eq(shelf, &self.roster.project) {
            return Err(Failure::usage(format!(
                "this project pins {name}: change its plugins.wanted, then run `deepreef plugin install`"
            )));
        }
        let source = source.unwrap_or(&earlier.terms.source);
        let source = Source::within(&self.place.workspace, source)?;
        let offer = source.fetch(fetch, given_manifest(&earlier), &self.roster.folders).await?;
        expect_name(&offer, name)?;
        self.adopt(offer, Some(earlier), Occasion::Update)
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
            let earlier = self.predecessor(&self.roster.project, &offer)?;
            self.adopt(offer, earlier, Occasion::Wanted)?;
        }
        Ok(())
    }

    pub fn regrant(&self, name: &str) -> Result {
        let (shelf, mut record) = installed(self.roster, name)?;
        let home = &self.place.home;
        let proposal = Proposal {
            asked: &record.descriptor,
            narrowing: record.terms.narrowing.clone(),
            agreed: Some(record.granted()),
            remarks: Vec::new(),
        };
        record.terms.narrowing = consent::obtain(home, proposal, &self.grant)?;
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

    fn adopt(&self, mut offer: Offer, earlier: Option<Record>, occasion: Occasion) -> Result {
        let loaded = self.place.config()?;
        self.claim_names(&mut offer, earlier.as_ref(), &loaded)?;
        let (descriptor, digest) = (&offer.compiled.descriptor, &offer.digest);
        let name = &descriptor.manifest.name;
        // A project's plugin has that project's data, wherever the project says that it comes from.
        let (shelf, home) = match occasion {
            Occasion::Wanted => {
                (&self.roster.project, format!("project {}", self.place.workspace.display()))
            }
            Occasion::Install | Occasion::Update => (&self.roster.user, offer.source.identity()),
        };
        let own_data = || format!("{name}@{:.32}", Digest::of(home.as_bytes()).hex());
        let data = earlier.as_ref().map_or_else(own_data, |earlier| earlier.terms.data.clone());

        let proposal = Proposal {
            asked: descriptor,
            narrowing: earlier.as_ref().map(|it| it.terms.narrowing.clone()).unwrap_or_default(),
            // The project chose this code and not the user, so it is asked about whole.
            agreed: earlier.as_ref().filter(|_| occasion != Occasion::Wanted).map(Record::granted),
            remarks: self.inheritance(&offer, earlier.as_ref(), occasion, &data, &loaded.config),
        };
        let narrowing = consent::obtain(&self.place.home, proposal, &self.grant)?;
        let terms =
            Terms { digest: digest.clone(), source: offer.source.to_string(), data, narrowing };
        let replaced =
            shelf.install(&offer.wasm, &offer.compiled, terms).map_err(Failure::failed)?;
        for old in replaced.iter().filter(|old| old.descriptor.assets != descriptor.assets) {
            self.roster.folders.discard_assets(&old.descriptor);
        }
        match replaced {
            Some(old)
                if old.terms.digest == *digest
                    && old.descriptor.manifest == descriptor.manifest =>
            {
                say(format_args!("{name} is up to date."));
            }
            _ => say(format_args!("Installed {}\n  {digest}", show::summary(descriptor))),
        }
        Ok(())
    }

    /// Refuses a name that another plugin has, or one of the user's servers.
    fn claim_names(&self, offer: &mut Offer, earlier: Option<&Record>, loaded: &Loaded) -> Result {
        let Offer { source, compiled, .. } = offer;
        let refused =
            |why: &dyn Display| Failure::failed(format!("cannot install {source}: {why}"));
        let mut others = self.roster.read(&loaded.config, drop)?.plugins;
        others.retain(|other| {
            other.terms().is_none() || other.terms() != earlier.map(|it| &it.terms)
        });
        let mut names = Names::default();
        for descriptor in others.iter().map(|it| &it.descriptor).chain([&compiled.descriptor]) {
            names.claim(descriptor).map_err(|why| refused(&why))?;
        }
        let has_tool = |name: &str| {
            compiled.descriptor.tools.iter().any(|it| plain_name(&it.name) == plain_name(name))
        };
        let mut servers = loaded.declarations.iter().filter(|it| it.kind != DeclaredKind::Hooks);
        if let Some(Declaration { kind, name, .. }) = servers.find(|server| has_tool(&server.name))
        {
            return Err(refused(&format_args!(
                "its tool {name} is taken by your server {kind}.{name}"
            )));
        }
        compiled.problems.extend(compiled.descriptor.yield_commands(&others));
        compiled.problems.iter().for_each(note);
        Ok(())
    }

    /// What it would get of an earlier plugin's, unless the user has said that it is that plugin.
    fn inheritance(
        &self,
        offer: &Offer,
        earlier: Option<&Record>,
        occasion: Occasion,
        data: &str,
        config: &Config,
    ) -> Vec<String> {
        let is_own_project = matches!(&offer.source, Source::Path(path) if path.is_dir());
        let is_the_same = |earlier: &Record| match occasion {
            Occasion::Update => true,
            Occasion::Install => is_own_project || earlier.terms.digest == offer.digest,
            Occasion::Wanted => false,
        };
        if earlier.is_some_and(is_the_same) {
            return Vec::new();
        }
        let Manifest { name, settings, .. } = &offer.compiled.descriptor.manifest;
        let is_set =
            |key: &&String| config.settings.get(name).is_some_and(|it| it.contains_key(*key));
        let replaced =
            earlier.map(|it| format!("It replaces {}.", show::title(&it.descriptor.manifest)));
        let has_data = self.roster.folders.data(data).exists();
        let data = has_data.then(|| format!("It gets the data of the {name} that came before it."));
        let settings = settings
            .iter()
            .filter(is_set)
            .map(|key| format!("It reads your settings.{name}.{key}."));
        replaced.into_iter().chain(data).chain(settings).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Occasion {
    Install,
    Update,
    Wanted,
}

/// The one that the user wrote for an Extism module.
fn given_manifest(record: &Record) -> Option<&Manifest> {
    record.descriptor.extism.and(Some(&record.descriptor.manifest))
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
